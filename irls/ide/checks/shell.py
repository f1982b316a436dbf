"""Quoting a name in a RUN line, in a way that both `sh` and lit's own shell read."""


def open_quote(text: str, quote: str = "") -> str:
    """The quote character that is open after `text`, given the one that was open before it."""
    characters = iter(text)
    for each in characters:
        if each == "\\" and quote != "'":
            next(characters, None)
        elif each == quote:
            quote = ""
        elif not quote and each in "'\"":
            quote = each
    return quote


def quoted_for_shell(name: str, quote: str) -> str:
    """Spell a name of letters, digits and `_.$` for a place where `quote` is open."""
    if "$" not in name or quote == "'":
        return name
    # lit's shell keeps the backslash of `"\$"`, so double quotes are closed and opened again.
    return f"{quote}'{name}'{quote}"
