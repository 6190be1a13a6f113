"""The pens at hand, as `--pens` names them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from robodraw.core.errors import RobodrawError

MOST_PENS = 16
_PLAIN_COLOURS = {
    "black": (20, 20, 25),
    "grey": (140, 140, 140),
    "light grey": (200, 200, 200),
    "white": (255, 255, 255),
    "red": (215, 35, 40),
    "orange": (245, 145, 30),
    "yellow": (245, 225, 50),
    "green": (40, 155, 60),
    "teal": (20, 145, 145),
    "cyan": (90, 210, 240),
    "blue": (35, 70, 210),
    "navy": (25, 30, 115),
    "purple": (130, 50, 160),
    "magenta": (235, 40, 200),
    "pink": (250, 160, 185),
    "brown": (125, 70, 30),
}


class Pen(NamedTuple):
    name: str = "black"
    colour: str = "#000000"


def parse_pens(given: str | int | Sequence[str]) -> tuple[Pen, ...] | int:
    """The pens of `black,red,#0050c0`, or how many to find."""
    text = str(given) if isinstance(given, str | int) else ",".join(given)
    if re.fullmatch(r"\s*[-+]?\d{1,2}\s*", text):
        count = int(text)
        pens = None
    else:
        names = dict.fromkeys(name.strip().lower() for name in text.split(","))
        pens = tuple(named_pen(name) for name in names if name)
        count = len(pens)
    if not 1 <= count <= MOST_PENS:
        raise RobodrawError(
            f"--pens takes 1 to {MOST_PENS} pens; give a count, or colours such as black,red."
        )
    return pens or count


def named_pen(name: str) -> Pen:
    return Pen(name, _hex(_named(name)))


def pen_for(colour: Sequence[float]) -> Pen:
    """A pen of this RGB colour, under the nearest plain name."""

    def distance(name: str) -> float:
        gaps = [ours - plain for ours, plain in zip(colour, _PLAIN_COLOURS[name], strict=True)]
        return sum(gap**2 for gap in gaps) - 0.25 * sum(gaps) ** 2  # hue counts for more than lightness

    return Pen(min(_PLAIN_COLOURS, key=distance), _hex(colour))


def rgb(pen: Pen) -> tuple[int, ...]:
    return _named(pen.colour)


def parse_colour(name: str) -> str:
    """A colour's name or code, as #rrggbb."""
    try:
        return named_pen(str(name).strip().lower()).colour
    except RobodrawError:
        raise ValueError("a name such as black or ivory, or a code such as #203050") from None


def lightness(colour: str) -> float:
    """From 0 for black to 1 for white."""
    red, green, blue = _named(colour)
    return (299 * red + 587 * green + 114 * blue) / 255_000


def _named(name: str) -> tuple[int, ...]:
    from PIL import ImageColor

    try:
        return ImageColor.getrgb(name.replace(" ", ""))[:3]
    except ValueError:
        raise RobodrawError(
            f"{name!r} is not a pen colour; use a name such as red or navy, or a code such as #0050c0."
        ) from None


def _hex(colour: Sequence[float]) -> str:
    return "#" + "".join(f"{min(max(round(float(part)), 0), 255):02x}" for part in colour)
