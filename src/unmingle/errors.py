"""The one exception that unmingle raises on purpose."""


class UnmingleError(Exception):
    """Something that the user can put right. The message is one line: what, and what to do."""
