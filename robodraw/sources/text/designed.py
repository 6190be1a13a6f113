"""Read the built-in fonts from their drawings in fonts/. The head of print.toml explains the notation."""

import functools
import math
import tomllib
from pathlib import Path
from typing import Any

import numpy as np

from robodraw.core.drawing import Points
from robodraw.sources.text.curves import Node, curve
from robodraw.sources.text.font import Font
from robodraw.sources.text.glyph import Entry, Exit, Glyph, Lead

BUILT_IN = ("print", "script")
UNITS_PER_EM = 100
DOT_RADIUS = 1.1  # units; a ballpoint leaves no mark unless it rolls


@functools.cache
def built_in(name: str) -> Font:
    design = _design(name)
    scale = design.table.get("block_capitals")
    return Font(
        name,
        lambda character: [design.glyph(character)] if character in design.glyphs else [],
        space=design.table["space"] / UNITS_PER_EM,
        size=design.table["size"],
        stretch=design.table["stretch"],
        slant=math.tan(math.radians(design.table["slant"])),
        gap=design.table["gap"] / UNITS_PER_EM,
        block_capitals=Font(name, functools.partial(_plain, scale)) if scale else None,
    )


def _plain(scale: float, character: str) -> list[Glyph]:
    design = _design("print")
    return [Glyph(design.strokes(f"use {character} {scale} 0,0"))] if character in design.glyphs else []


def accent(name: str) -> list[Points]:
    """The strokes of an accent, measured from the point that it is hung on; none if there is no such."""
    design = _design("print")
    return design.strokes(design.table["accents"].get(name, ""))


def with_dots(strokes: list[Points]) -> list[Points]:
    """A mere touch of the pen becomes the small ring that the built-in fonts have for a dot."""
    ring = _circle("0,0", DOT_RADIUS)
    return [
        ring + stroke.mean(axis=0) if np.ptp(stroke, axis=0).max() < np.ptp(ring) else stroke
        for stroke in strokes
    ]


@functools.cache
def _design(name: str) -> "_Design":
    return _Design(tomllib.loads((Path(__file__).parent / "fonts" / f"{name}.toml").read_text("utf-8")))


class _Design:
    def __init__(self, table: dict[str, Any]) -> None:
        self.table = table
        inherited = _design(table["extends"]).glyphs if "extends" in table else {}
        self.glyphs: dict[str, Any] = inherited | table["glyphs"]

    def glyph(self, character: str) -> Glyph:
        drawn = self.glyphs[character]
        if isinstance(drawn, str):
            return Glyph(self.strokes(drawn))
        strokes = self.strokes(drawn["path"])
        return Glyph(
            strokes,
            self.strokes(drawn.get("marks", "")),
            entry=self._entry(drawn["entry"], strokes[0][0]) if "entry" in drawn else None,
            exit=self._exit(drawn) if "exit" in drawn else None,
            accent_x=drawn["accent_x"] / UNITS_PER_EM if "accent_x" in drawn else None,
        )

    def strokes(self, path: str) -> list[Points]:
        strokes: list[Points] = []
        for part in path.split("|"):
            match part.split():
                case []:
                    pass
                case ["dot", centre]:
                    strokes.append(_circle(centre, DOT_RADIUS))
                case ["circle", centre, radius]:
                    strokes.append(_circle(centre, float(radius)))
                case ["use", character, scale, corner]:
                    other, shift = self.glyph(character), curve(_nodes(corner))
                    strokes += [stroke * float(scale) + shift for stroke in other.strokes + other.marks]
                case _:
                    strokes.append(curve(_nodes(part)))
        return strokes

    def _entry(self, name: str, start: Points) -> Entry:
        ways = self.table["entries"][name]
        low, high = (Lead(gap / UNITS_PER_EM, _nodes(path)) for gap, path in (ways["low"], ways["high"]))
        opening = curve(_nodes(ways.get("opening", "0,0")))[:-1] + start
        return Entry(low, high, opening)

    def _exit(self, drawn: dict[str, Any]) -> Exit:
        way, end = self.table["exits"][drawn["exit"]], _nodes(drawn["path"].split()[-1])[0]
        closing = curve([end, *(node.moved(end.point) for node in _nodes(way["closing"]))])[1:]
        return Exit(end, way["high"], drawn.get("room", 0) / UNITS_PER_EM, closing)


def _nodes(path: str) -> tuple[Node, ...]:
    nodes = []
    for word in path.split():
        place, _, heading = word.partition(">")
        point = complex(*map(float, place.split(","))) / UNITS_PER_EM
        nodes.append(Node(point, math.radians(float(heading)) if heading else None))
    return tuple(nodes)


def _circle(centre: str, radius: float) -> Points:
    """Anticlockwise from the top."""
    middle, turns = _nodes(centre)[0].point, np.arange(1, 6) * math.pi / 2
    spokes = radius / UNITS_PER_EM * np.exp(1j * turns)
    return curve(
        [Node(middle + spoke, turn + math.pi / 2) for spoke, turn in zip(spokes, turns, strict=True)]
    )
