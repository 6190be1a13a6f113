"""The one kind of failure that users are meant to read."""


class RobodrawError(Exception):
    """Its message is one plain sentence: the cause, then the next step."""
