"""How a text is set."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TextOptions:
    pass
