"""What the prover compares as text, because it has no model of it or needs none.

Two modules may use one name or number for different things, so every comparison is by content.

- `content.py` describes types, attributes, metadata and statements by what they say.
- `annotations.py` says which attributes and metadata are harmless, modelled or compared.
- `globals.py` matches the globals that the two functions reach, and finds those that differ.
- `platforms.py` compares layouts, triples and module flags, as far as the functions care.
- `interfaces.py` checks that two functions are called in the same way.
- `identical.py` recognizes two functions that differ only in names.
"""
