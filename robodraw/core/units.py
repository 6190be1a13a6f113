"""Lengths and paper sizes as people type them, parsed once into millimetres."""

import re
from collections.abc import Sequence

from robodraw.core.errors import RobodrawError

MM_PER_UNIT = {"": 1.0, "mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4, "pt": 25.4 / 72}
MM_PER_PIXEL = 25.4 / 96  # the pixel of CSS, in which SVG and text are measured
PAPER_MM = {
    "a0": (841.0, 1189.0),
    "a1": (594.0, 841.0),
    "a2": (420.0, 594.0),
    "a3": (297.0, 420.0),
    "a4": (210.0, 297.0),
    "a5": (148.0, 210.0),
    "a6": (105.0, 148.0),
    "letter": (215.9, 279.4),
    "legal": (215.9, 355.6),
    "tabloid": (279.4, 431.8),
    "a7": (74.0, 105.0),
    "b5": (176.0, 250.0),
    "b6": (125.0, 176.0),
    # Envelopes
    "c4": (229.0, 324.0),
    "c5": (162.0, 229.0),
    "c6": (114.0, 162.0),
    "c7": (81.0, 114.0),
    "dl": (110.0, 220.0),
    "#9": (98.425, 225.425),
    "#10": (104.775, 241.3),
    "monarch": (98.425, 190.5),
}
_LENGTH = rf"(\d+\.?\d*|\.\d+)\s*({'|'.join(MM_PER_UNIT)})"


def parse_length(text: str | float) -> float:
    """Millimetres, from `12`, `1.2cm` or `0.5in`."""
    match = re.fullmatch(_LENGTH, f"{text:f}" if isinstance(text, float) else str(text).strip().lower())
    if not match:
        raise RobodrawError(f"{text!r} is not a length; write it as 10, 0.5mm, 1.5cm or 4in.")
    return _millimetres(match[1], match[2])


def parse_paper(given: str | Sequence[float]) -> tuple[float, float]:
    """Width and height in mm, from `a4` (landscape, as plotter beds are), `a4-portrait` or `6x4in`."""
    text = (given if isinstance(given, str) else "x".join(map(str, given))).strip().lower()
    name = re.sub(r"[-: ](portrait|landscape)$", "", text)
    named = PAPER_MM.get(re.sub(r"^no\.? ?", "#", name))  # a shell takes a bare #10 for a comment
    sized = re.fullmatch(rf"{_LENGTH}\s*[x\N{{MULTIPLICATION SIGN}}]\s*{_LENGTH}", name)
    if named:
        size = named[1], named[0]
    elif sized:
        size = _millimetres(sized[1], sized[2] or sized[4]), _millimetres(sized[3], sized[4] or sized[2])
    else:
        raise RobodrawError(
            f"{text!r} is not a paper size; use {', '.join(PAPER_MM)}, one of those with -portrait,"
            " or a width and height such as 200x150mm."
        )
    if name == text:
        return size
    return (min(size), max(size)) if text.endswith("portrait") else (max(size), min(size))


def format_duration(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours} h {minute} min" if hours else f"{minute} min {second} s" if minute else f"{second} s"


def _millimetres(number: str, unit: str) -> float:
    return round(float(number) * MM_PER_UNIT[unit], 9)  # so that 4in and 101.6mm are the same float
