"""What answers a person's lines with lines of its own: a target picture, or a sketchbook."""

from typing import Protocol

from robodraw.core.drawing import Drawing
from robodraw.core.ink import Ink


class Partner(Protocol):
    """Made for one sheet, which it remembers. All drawings are in the pixels of what is `seen`."""

    subject: str | None  # what the new ink is; None has it guessed

    def guesses(self, seen: Ink) -> list[str]:
        """The likeliest subjects of the ink that is new, best first; none if there is nothing to ask."""

    def needs_hidden(self, seen: Ink) -> bool:
        """Whether what is unknown in `seen` matters, so that the machine should move aside."""

    def respond(self, seen: Ink) -> Drawing:
        """Only the strokes to add. It may be asked again before anything is drawn."""

    def drew(self, part: Drawing) -> None:
        """These strokes of the last response are now on the paper."""
