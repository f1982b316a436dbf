"""Every option, declared once in `options.py`. Flags, editor settings and the manual follow."""
