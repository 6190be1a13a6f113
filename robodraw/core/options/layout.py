"""Where a drawing goes on the sheet, and how many sheets there are. Lengths are in millimetres."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from robodraw.core.options.declare import length, option, switch, whole
from robodraw.core.units import parse_length, parse_paper

MOST_SHEETS = 10_000  # in one batch, all of which is planned before the first move
MOST_TILES = 20  # across or down
_ACROSS = {"left": 0.0, "right": 1.0}
_DOWN = {"top": 0.0, "bottom": 1.0}
_MIDDLE = {"centre", "center", "middle"}


class Margins(float):
    """A margin for each side. As a number it is the least of the four, which is what reach depends on."""

    top: float
    right: float
    bottom: float
    left: float

    def __new__(cls, *sides: float) -> Self:
        """One to four lengths, which mean what they do in CSS."""
        margins = super().__new__(cls, min(sides))
        clockwise = (*sides, sides[1]) if len(sides) == 3 else (sides * 4)[:4]
        margins.top, margins.right, margins.bottom, margins.left = clockwise
        return margins

    def inside(self, paper: tuple[float, float]) -> tuple[float, float]:
        """The width and the height that they leave."""
        return paper[0] - self.left - self.right, paper[1] - self.top - self.bottom


class Anchor(NamedTuple):
    """A point of a rectangle, from 0 at its left and top to 1 at its right and bottom."""

    across: float
    down: float


TOP_LEFT, CENTRE = Anchor(0.0, 0.0), Anchor(0.5, 0.5)


class Alignment(NamedTuple):
    """An anchor of which the user may have given only one half, as in `--align right`."""

    across: float | None = None
    down: float | None = None

    def anchor(self, default: Anchor) -> Anchor:
        return Anchor(*(usual if said is None else said for said, usual in zip(self, default, strict=True)))


def _lengths(given: Any) -> list[float]:
    """Of a sequence, `10,20` or `1,2cm`, where the unit after the last is that of all which have none."""
    if not isinstance(given, str):
        return [parse_length(part) for part in (given if isinstance(given, Iterable) else [given])]
    parts = [part.strip() for part in given.split(",")]
    unit = re.sub(r"^[\d.\s]*", "", parts[-1])
    return [parse_length(part if part[-1:].isalpha() else part + unit) for part in parts]


def _margins(given: Any) -> Margins:
    if isinstance(given, Margins):
        return given
    sides = _lengths(given)
    if not 1 <= len(sides) <= 4:
        raise ValueError("one length, or TOP,RIGHT,BOTTOM,LEFT")
    return Margins(*sides)


def _point(given: Any) -> tuple[float, float]:
    if len(point := _lengths(given)) != 2:
        raise ValueError("X,Y from the sheet's top left corner, such as 20,35mm")
    return point[0], point[1]


def _alignment(given: Any) -> Alignment:
    words = re.split(r"[-_, ]+", str(given).strip().lower())
    across, down = ([side[word] for word in words if word in side] for side in (_ACROSS, _DOWN))
    if len(across) > 1 or len(down) > 1 or set(words) - {*_ACROSS, *_DOWN, *_MIDDLE}:
        raise ValueError("centre, a side such as left or top, or a corner such as bottom-right")
    unsaid = 0.5 if _MIDDLE.intersection(words) else None
    return Alignment(across[0] if across else unsaid, down[0] if down else unsaid)


def _turn(given: Any) -> int | Literal["auto"]:
    text = str(given).strip().lower()
    if text == "auto":
        return "auto"
    if not re.fullmatch(r"-?\d+", text) or int(text) % 90:
        raise ValueError("90, 180, 270 or auto")
    return int(text) % 360


def _grid(given: Any) -> tuple[int, int] | Literal["auto"]:
    text = "x".join(map(str, given)) if isinstance(given, list | tuple) else str(given).strip().lower()
    if text == "auto" or given is True:
        return "auto"
    counts = re.fullmatch(r"(\d+)\s*[x\N{MULTIPLICATION SIGN}]\s*(\d+)", text)
    if not counts or not all(1 <= int(count) <= MOST_TILES for count in counts.groups()):
        raise ValueError(f"auto, or sheets across and down such as 2x3, up to {MOST_TILES} each way")
    return int(counts[1]), int(counts[2])


@dataclass(frozen=True)
class LayoutOptions:
    paper: tuple[float, float] | None = option(
        None,
        "Layout",
        "a4, a3-portrait, letter, c6, dl, #10, 5x7in... Default: the taught sheet, the file's own page, or"
        " the profile's.",
        parse_paper,
        "SIZE",
    )
    margin: Margins = option(
        Margins(10.0), "Layout", "The blank border: one length, or TOP,RIGHT,BOTTOM,LEFT.", _margins, "LENGTH"
    )
    pen_width: float = option(0.5, "Layout", "The width of the pen's line.", length(0.05, 20), "LENGTH")
    width: float | None = option(
        None,
        "Layout",
        "The picture's width on paper, or that of a text's column. Default: as large as fits.",
        length(0.1),
        "LENGTH",
    )
    height: float | None = option(
        None, "Layout", "The picture's height on paper. With --width, it fits both.", length(0.1), "LENGTH"
    )
    at: tuple[float, float] | None = option(
        None,
        "Layout",
        "Where the picture's top left corner goes, from the sheet's; with --align, that point of it.",
        _point,
        "X,Y",
    )
    align: Alignment | None = option(
        None,
        "Layout",
        "centre, left, top, bottom-right... inside the margins. Default: centre; for a text, top-left.",
        _alignment,
        "WHERE",
    )
    rotate: int | Literal["auto"] = option(
        0,
        "Layout",
        "Turn the picture clockwise by 90, 180 or 270 degrees; auto turns it if that makes it larger.",
        _turn,
        "DEGREES|auto",
    )
    fit: bool = option(
        False,
        "Layout",
        "Scale an SVG, a G-code file or a saved drawing to the margins, instead of keeping its own size.",
        switch,
    )
    rows: Path | None = option(
        None, "Sheets", "A CSV file: a sheet for each row, with {column} in the text filled in.", Path, "FILE"
    )
    copies: int = option(1, "Sheets", "Draw everything this many times.", whole(1, MOST_SHEETS))
    tiles: tuple[int, int] | Literal["auto"] | None = option(
        None,
        "Sheets",
        "Spread one drawing over sheets ACROSSxDOWN, such as 2x2; auto takes as many as its size needs.",
        _grid,
        "NxM|auto",
    )
    trim_marks: bool | None = option(
        None, "Sheets", "Mark where to trim each tile, and its place, in its margins. Default: yes.", switch
    )

    @property
    def rescales(self) -> bool:
        """Whether a source that has a size of its own gives it up."""
        return self.fit or self.width is not None or self.height is not None

    @property
    def places(self) -> bool:
        """Whether the user said where on the sheet it goes."""
        return self.at is not None or self.align is not None

    @property
    def moves(self) -> bool:
        """Whether a source that has a place of its own, as G-code has, gives it up."""
        return self.rescales or self.places or bool(self.rotate) or self.tiles is not None
