"""A person's handwriting as it is stored: every sample of every character that they wrote."""

import re
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from robodraw.core import storage
from robodraw.core.errors import RobodrawError
from robodraw.core.stored import Stored, read_stored
from robodraw.sources.text.designed import BUILT_IN, with_dots
from robodraw.sources.text.font import Font
from robodraw.sources.text.glyph import Glyph, slanted

GAP, SPACE = 0.17, 0.35  # ems between letters and between words; people space words wider than type does
LETTER_WIDTH = 0.38  # ems, of the median small letter; a broader hand is spaced more widely
_NAME = re.compile(r"\w[\w -]{0,59}(?<! )")

Stroke = Annotated[list[tuple[float, float]], Field(min_length=1)]


class Sample(Stored):
    strokes: Annotated[list[Stroke], Field(min_length=1)]  # in ems, with y up from the baseline
    origin: str = ""  # the photo and the place on it, so that learning it again replaces it


class Hand(Stored):
    format: Literal[1] = 1
    slant: float = 0.0  # ems to the right for each em of height; the samples lean as they were written
    characters: dict[str, list[Sample]] = Field(default_factory=dict)

    def font(self, name: str) -> Font:
        def own(character: str) -> list[Glyph]:
            return [
                Glyph(with_dots([slanted(np.array(stroke), -self.slant) for stroke in sample.strokes]))
                for sample in self.characters.get(character, [])
            ]

        widths = [np.ptp(glyph.bounds[:, 0]) for letter in "acenosu" for glyph in own(letter)]
        breadth = float(np.clip(np.median(widths or LETTER_WIDTH) / LETTER_WIDTH, 1, 2))
        return Font(
            name, own, space=SPACE * breadth, slant=self.slant, gap=GAP * breadth**0.5, handwritten=True
        )


def hand_path(name: str) -> Path:
    if not _NAME.fullmatch(name) or name.lower() in BUILT_IN:
        raise RobodrawError(
            f"A hand cannot be named {name!r}; use letters, digits, spaces and hyphens, and not"
            f" {' or '.join(BUILT_IN)}."
        )
    return _folder() / f"{name.lower()}.json"


def find_hand(name: str) -> Path | None:
    return hand_path(name) if name.lower() in hand_names() else None


def hand_names() -> list[str]:
    return sorted(path.stem for path in _folder().glob("*.json") if _NAME.fullmatch(path.stem))


def read_hand(path: Path) -> Hand:
    """An empty hand if there is no such file."""
    return read_stored(Hand, path, "robodraw hand") or Hand()


def _folder() -> Path:
    return storage.home() / "hands"
