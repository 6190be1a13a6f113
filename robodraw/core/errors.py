"""The one kind of failure that users are meant to read."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


class RobodrawError(Exception):
    """Its message is one plain sentence: the cause, then the next step."""


@contextmanager
def plain_errors() -> Iterator[None]:
    """What the system refuses, such as a name that is too long, is told like any other failure."""
    try:
        yield
    except OSError as error:
        subject = os.fsdecode(error.filename) if error.filename else "a file"
        shown = subject if len(subject) < 200 else f"{subject[:100]}..."
        raise RobodrawError(
            f"Cannot use {shown}: {error.strerror or error}; check it and run again."
        ) from error
