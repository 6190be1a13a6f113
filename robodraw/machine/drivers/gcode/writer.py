"""A Program as G-code, a line at a time. Files and the wire both get their lines here."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from robodraw.core.drawing import Indices
from robodraw.machine.drivers.gcode.parser import arc_sweep, turned
from robodraw.machine.motion.program import ARC_TOLERANCE, Op, Program
from robodraw.machine.profile import LOWERING_STEPS, Profile

Point = tuple[float, float]
Surface = tuple[float, float, float]

_CHUNK = 2048  # steps turned into Python numbers at once
_WIDEST_SWEEP = 3.2  # radians; the ends of a wider arc come too close to fix its centre


@dataclass(frozen=True)
class Syntax:
    """How a dialect spells what every dialect does."""

    preamble: tuple[str, ...] = ("G21", "G90")
    travel: str = "G0"
    travel_has_feed: bool = False
    move: str = "{}"  # what surrounds a move's own words
    needs_spaces: bool = False
    barrier: str = "G4 P0"  # answered only when all motion has ended
    dwell: str = "G4 P"
    dwell_units: int = 1  # in a second
    arcs: bool = True
    end: str | None = "M2"


class Command(NamedTuple):
    text: str
    barrier: bool = False  # its answer proves that it, and all before it, have been carried out
    # Where the Program stands once the line has been carried out:
    done: float = -1.0
    ink: float = 0.0  # mm
    x: float = 0.0
    y: float = 0.0
    arc: tuple[float, float, float] | None = None  # its centre and its sweep


def number(value: float) -> str:
    """At most three decimals, with no exponent and no -0."""
    return f"{round(value, 3) + 0.0:.10g}"


class Writer:
    """Remembers the feed in force, so a new one is needed whenever the firmware may have forgotten it."""

    def __init__(
        self, profile: Profile, syntax: Syntax, surface: Surface | None = None, compact: bool = False
    ) -> None:
        self._profile, self._syntax, self._surface = profile, syntax, surface or (0.0, 0.0, 0.0)
        # An arm fills a missing axis from its last target, even a refused one, or from a pose in mid-move.
        self._every_axis = profile.pen.lift == "z" and bool(profile.reach.absolute or surface)
        self._absolute = profile.reach.absolute
        self._gap = "" if compact and not syntax.needs_spaces else " "
        self._feed: tuple[str, float] | None = None
        self._at: Point = (0.0, 0.0)
        self._ink = 0.0
        self._longest = self._longest_travel = math.inf
        self._pieces: Indices | None = None
        self._travel_feed = profile.motion.travel_feed if syntax.travel_has_feed else None

    def height(self, x: float, y: float) -> float:
        a, b, c = self._surface
        return a * x + b * y + c

    def travel(self, **axes: float) -> str:
        words = [axis.upper() + number(value) for axis, value in axes.items()]
        return self._move(self._syntax.travel, words, self._travel_feed)

    def pen(
        self, down: bool, at: Point | None = None, paper: float | None = None, pieces: int = 1
    ) -> list[Command]:
        """The lines that move the pen and wait for it. Z counts from `paper`, or else the surface."""
        pen = self._profile.pen
        value, wait = (pen.down, pen.down_seconds) if down else (pen.up, pen.up_seconds)
        if pen.lift == "z":
            feed = pen.lowering_feed if down else pen.feed
            z = value + (self.height(*at or self._at) if paper is None else paper)
            words = ["X" + number(at[0]), "Y" + number(at[1])] if at and self._absolute else []
            piece = (pen.down - pen.up if down else pen.up - pen.down) / pieces
            heights = (z - piece * left for left in reversed(range(pieces)))
            moves = [Command(self._move("G1", [*words, "Z" + number(height)], feed)) for height in heights]
            return moves + self._dwell(wait)
        # M280 acts at once, even while earlier moves are still running.
        lines = [Command(self._syntax.barrier, barrier=True)] if pen.lift == "servo" else []
        if down and pen.lowering_seconds:
            for step in range(1, LOWERING_STEPS):
                lines.append(self._set_servo(round(pen.up + (value - pen.up) * step / LOWERING_STEPS)))
                lines += self._dwell(pen.lowering_seconds / (LOWERING_STEPS - 1))
        return [*lines, self._set_servo(value), *self._dwell(wait)]

    def lines(
        self,
        program: Program,
        longest: float = math.inf,
        longest_travel: float = math.inf,
        pieces: Indices | None = None,
    ) -> Iterator[Command]:
        """All steps but the first, in moves no longer than these, and each in at least so many `pieces`."""
        self._pieces = pieces
        straight = self._profile.motion.longest_move or math.inf
        self._longest, self._longest_travel = min(longest, straight), min(longest_travel, straight)
        self._at = program.xy[0].tolist()
        # A large plot is nearly all plain lines and lifts, so their text is prepared once.
        plain = not self._every_axis and math.isinf(min(self._longest, self._longest_travel))
        line, rapid = (
            self._syntax.move.format(f"{code}{self._gap}X%.10g{self._gap}Y%.10g")
            for code in ("G1", self._syntax.travel)
        )
        lifts = (
            {}
            if self._profile.pen.lift == "z"
            else {Op.PEN_DOWN.value: self.pen(True), Op.PEN_UP.value: self.pen(False)}
        )
        straight_op, travel_op = Op.LINE.value, Op.TRAVEL.value
        for index, op, point, centre, feed, rounded in self._steps(program):
            if plain and op == straight_op and self._feed == ("G1", feed):
                self._ink, self._at = self._ink + math.dist(self._at, point), point
                yield Command(line % rounded, False, index + 1.0, self._ink, *point)
            elif plain and op == travel_op and not self._travel_feed:
                self._at = point
                yield Command(rapid % rounded, False, index + 1.0, self._ink, *point)
            elif op in lifts:
                yield from self._tag(lifts[op], index)
            elif op == Op.TRAVEL:
                yield from self._travel(point, index)
            elif op <= Op.ANTICLOCKWISE:
                sweep = 0.0 if op == Op.LINE else arc_sweep(self._at, point, centre, op == Op.CLOCKWISE)
                yield from self._draw(point, centre, sweep, feed, index)
            elif op <= Op.PEN_UP:
                yield from self._tag(self.pen(op == Op.PEN_DOWN, self._at, pieces=self._least(index)), index)
            else:
                text = "M0" if op == Op.CHANGE_PEN else self._syntax.barrier
                yield from self._tag([Command(text, barrier=True)], index)

    def _steps(self, program: Program) -> Iterator[tuple[int, int, Point, Point, float, Point]]:
        """Each step's index, op, end point, centre and feed, and its end point as it is written."""
        for low in range(1, len(program), _CHUNK):
            high = min(low + _CHUNK, len(program))
            columns = [column[low:high].tolist() for column in (program.op, program.xy, program.centre)]
            own = program.feed
            feeds = [self._profile.motion.draw_feed] * (high - low) if own is None else own[low:high].tolist()
            rounded = zip(*(program.xy[low:high].round(3) + 0.0).T.tolist(), strict=True)
            yield from zip(range(low, high), *columns, feeds, rounded, strict=True)

    def _least(self, step: int) -> int:
        return 1 if self._pieces is None else int(self._pieces[step])

    def _travel(self, end: Point, step: int) -> Iterator[Command]:
        start = self._at
        count = max(math.ceil(math.dist(start, end) / self._longest_travel), self._least(step))
        for piece in range(1, count + 1):
            self._at = _between(start, end, end, 0.0, piece / count)
            text = self._move(self._syntax.travel, self._words(self._profile.pen.up), self._travel_feed)
            yield Command(text, False, step + piece / count, self._ink, *self._at)

    def _draw(self, end: Point, centre: Point, sweep: float, feed: float, step: int) -> Iterator[Command]:
        start, radius = self._at, math.dist(self._at, centre)
        length = abs(sweep) * radius if sweep else math.dist(start, end)
        count = max(math.ceil(length / self._longest), self._least(step))
        if sweep:
            chords = abs(sweep) * math.sqrt(radius / ARC_TOLERANCE / 8)
            as_arcs = self._syntax.arcs and self._profile.motion.arcs
            count = max(count, math.ceil(abs(sweep) / _WIDEST_SWEEP if as_arcs else chords))
        turn = sweep / count
        # Rounding could make a full circle of an arc that hardly bulges, so such a one goes as a line.
        bulges = radius * turn * turn / 8 > ARC_TOLERANCE * 1.01 and radius * abs(turn) > 0.02
        arc = (centre[0], centre[1], turn) if bulges else None
        for piece in range(1, count + 1):
            here = self._at
            self._at = end if piece == count else _between(start, end, centre, sweep, piece / count)
            self._ink += length / count
            code, words = "G1", self._words(self._profile.pen.down)
            if arc:
                code, words = "G3" if turn > 0 else "G2", words + _offset(here, self._at, centre)
            done = step + piece / count
            yield Command(self._move(code, words, feed), False, done, self._ink, *self._at, arc)

    def _words(self, above_paper: float) -> list[str]:
        x, y = self._at
        words = ["X" + number(x), "Y" + number(y)]
        if self._every_axis:
            words.append("Z" + number(self.height(x, y) + above_paper))
        return words

    def _move(self, code: str, words: list[str], feed: float | None) -> str:
        # G0 shares its feed with G1 in some builds of Marlin, and keeps its own in others.
        if feed and (wanted := (code if code == "G0" else "G1", feed)) != self._feed:
            self._feed = wanted
            words.append("F" + number(feed * self._profile.link.feed_scale))
        return self._syntax.move.format(self._gap.join([code, *words]))

    def _set_servo(self, value: float) -> Command:
        if self._profile.pen.lift == "servo":
            return Command(f"M280 P{self._profile.pen.servo} S{number(value)}")
        return Command(f"M3 S{number(value)}" if value else "M5")

    def _dwell(self, seconds: float) -> list[Command]:
        wait = math.ceil(seconds * 1000 - 1e-6) / 1000 * self._syntax.dwell_units
        return [Command(self._syntax.dwell + number(wait), barrier=True)] if seconds else []

    def _tag(self, lines: list[Command], step: int) -> Iterator[Command]:
        for line in lines:
            yield Command(line.text, line.barrier, step + (line is lines[-1]), self._ink, *self._at)


def _between(start: Point, end: Point, centre: Point, sweep: float, share: float) -> Point:
    if sweep:
        return turned(start, centre, sweep * share)
    return start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share


def _offset(start: Point, end: Point, centre: Point) -> list[str]:
    """I and J for the ends as they are written, since firmware refuses an arc that misses its end."""
    first, last = (complex(round(x, 3), round(y, 3)) for x, y in (start, end))
    chord, spoke = last - first, complex(*centre) - first
    spoke += chord * (0.5 - (spoke / chord).real)
    return ["I" + number(spoke.real), "J" + number(spoke.imag)]
