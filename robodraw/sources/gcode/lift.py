"""How a G-code file lifts its pen, worked out from the whole file.

The rule: a pen lift is an output with two sides, and on one of them the file only goes straight from
one stroke to the next. Every output is tried at every likely dividing level. The clues in `_sense` say which
side is up, and the reading that parts the most strokes wins. A file with no such output draws with G1.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from robodraw.core.drawing import Indices
from robodraw.core.ink import Mask
from robodraw.machine.profile import PenLift
from robodraw.sources.gcode.toolpath import HEIGHT, POWERS, SPINDLE, Z_DIRECTION, Levels, MoveKind, Toolpath

SURE = 2  # by how many clues one sense must lead
STRONG = 3  # clues that a clear difference in rapids, or in bends, counts for
WIDEST_GAPS = 6  # between an output's levels, that are tried as the divide
PARKING_BENDS = 2  # that a file may make before its first stroke, and again after its last
SHALLOW = 0.05  # of the usual lift
TOUCH = 0.1  # within which a level is the profile's own


class AmbiguousLift(Exception):
    """Two readings are plausible. The text names them, and the option that settles it."""


@dataclass(frozen=True)
class LiftRule:
    """The pen is down while `signal` is beyond `divide`: above it if `sense` is 1, below it if -1."""

    path: Toolpath
    signal: str | None  # None: every feed move draws
    divide: float = 0.0
    sense: int = 1
    dark_rapids: bool = False
    lead: int = 0  # of this sense over the other, in clues

    @cached_property
    def levels(self) -> Levels:
        path = self.path
        if not self.signal:
            return np.ones(len(path.step))
        # An output starts at 0, which matters only if the file is already drawing when it first sets it.
        unset = np.logical_and.accumulate(np.isnan(levels := path.signals[self.signal]))
        unset &= (path.step != MoveKind.RAPID) & (path.step < MoveKind.ARRIVE)
        drawing = np.sum(unset[path.moves] & path.turns) > PARKING_BENDS
        return np.where(unset & drawing, 0.0, levels)

    @cached_property
    def down(self) -> Mask:
        """Whether the pen is down when each step is over."""
        step = self.path.step
        down: Mask = ((self.levels - self.divide) * self.sense > 0) & (step < MoveKind.HOME)
        if self.dark_rapids:
            down &= (step != MoveKind.RAPID) & (step != MoveKind.ARRIVE)
        return down

    @cached_property
    def inked(self) -> Mask:
        """Which of the moves draw. One that ramps Z counts if it ends down."""
        return self.down[self.path.moves]

    @cached_property
    def strokes(self) -> tuple[Indices, Indices]:
        """The first and the last row of each stroke. A dot needs a place, and a lift after it."""
        first, after = np.flatnonzero(np.diff(self.down, prepend=False, append=False)).reshape(-1, 2).T
        moves = self.path.moves
        lines = np.searchsorted(moves, after) > np.searchsorted(moves, first)
        placed = np.cumsum(self.path.step <= MoveKind.ARRIVE)[first] > 0
        known = ~np.isnan(self.levels)
        dots = placed & np.append(known, False)[after] & (not self.dark_rapids)
        # Before any move, only an output that was first set to up makes a dot; otherwise it is being set up.
        dots &= (first > (moves[0] if len(moves) else np.inf)) | known[first - 1]
        return first[lines | dots], after[lines | dots] - 1

    @cached_property
    def travels(self) -> bool:
        """Whether it ever lifts the pen to go from one stroke to another."""
        (first, last), lifted = self.strokes, self.path.moves[~self.inked]
        return bool(len(first) and ((lifted > last[0]) & (lifted < first[-1])).any())

    @cached_property
    def strays(self) -> int:
        """How often it has the raised pen do what only a drawing pen has reason to."""
        path, (first, last) = self.path, self.strokes
        lifted = ~self.inked & ~(path.rapid & np.roll(path.rapid, 1))
        rows = path.moves[lifted & _bends(path, self.inked)]
        before, after = np.sum(rows < first[0]), np.sum(rows > last[-1])
        count = len(rows) - min(before, PARKING_BENDS) - min(after, PARKING_BENDS)
        if self.signal == HEIGHT:  # a lift clears the paper, whereas a stroke's depth only wavers
            clearance = np.fmax.reduceat((self.divide - self.levels) * self.sense, last)[:-1]
            clearance = clearance[~np.isnan(clearance)]
            count += np.sum(clearance < SHALLOW * np.quantile(clearance, 0.75)) if len(clearance) else 0
        else:  # it has one level for up, whereas a laser has many for down
            fed = ~self.inked & ~path.rapid & (path.moves > first[0]) & (path.moves < last[-1])
            uses = np.unique(self.levels[path.moves[fed]], return_counts=True)[1]
            count += uses.sum() - uses.max(initial=0)
        return int(count)

    @cached_property
    def inked_rapids(self) -> int:
        """In a file that draws with feed moves."""
        return int(np.sum(self.inked & self.path.rapid)) * bool((self.inked & ~self.path.rapid).any())

    @property
    def score(self) -> int:
        never_lifted = int(self.down[-1])
        return len(self.strokes[0]) - self.strays - self.inked_rapids - never_lifted

    def level(self, down: bool) -> float | None:
        """The level at which it makes the most moves with the pen down, or up."""
        side = (self.levels - self.divide) * self.sense * (1 if down else -1) > 0
        moving = self.path.moves[side[self.path.moves]]
        levels, uses = np.unique(self.levels[moving if len(moving) else side], return_counts=True)
        return float(levels[uses.argmax()]) if len(levels) else None

    def command(self, down: bool) -> str:
        level = self.level(down)
        names = [self.path.command(self.signal, level)] if self.signal and level is not None else []
        if self.dark_rapids:
            names.insert(0, "G1" if down else "G0")
        return (" " if down else " or ").join(names) or "the rest"

    def is_for(self, pen: PenLift) -> bool:
        """Whether these are the commands of the machine at hand."""
        own = {"z": HEIGHT, "spindle": SPINDLE, "servo": f"M280 P{pen.servo}" if pen.servo else "M280"}
        if self.signal == Z_DIRECTION or (self.signal == HEIGHT and pen.taught):  # heights follow the table
            return pen.lift == "z" and pen.taught and self.sense * (pen.down - pen.up) > 0
        level = self.level(down=True)
        matches = self.signal == own.get(pen.lift) and level is not None and abs(level - pen.down) <= TOUCH
        return matches and self.sense * (pen.down - pen.up) > 0


def find_lift(path: Toolpath, pen: PenLift) -> LiftRule:
    """Raises Doubt rather than guess."""
    tried = [reading for split in _splits(path) if (reading := _sense(split, pen))]
    tried = [reading for reading in tried if reading.signal != Z_DIRECTION or reading.travels]
    fitting = [reading for reading in tried if reading.strays < len(reading.strokes[0])]
    if not fitting:
        return _by_feed_moves(path, tried)
    best = max(fitting, key=lambda reading: reading.score)
    if best.lead < SURE:
        raise _either(best, replace(best, sense=-best.sense))
    for rival in fitting:
        same_axis = {rival.signal, best.signal} <= {HEIGHT, Z_DIRECTION} or rival.signal == best.signal
        contradicts = (rival.inked & ~best.inked).any() and (best.inked & ~rival.inked).any()
        if contradicts and not same_axis and rival.travels and 2 * rival.score > best.score > 0:
            raise _either(best, rival)
    if not best.inked_rapids:
        return best
    # A laser's firmware darkens rapids by itself; a pen on a motor draws them.
    if not best.travels or (best.signal in POWERS and path.laser):
        return replace(best, dark_rapids=True)
    if best.signal in POWERS:
        raise _either(best, replace(best, dark_rapids=True))
    return best


def stated_lift(path: Toolpath, stated: dict[str, float], dark_rapids: bool) -> LiftRule:
    """The reading in which the pen is down at the level that the user gave one of the outputs."""
    readings = [
        replace(split, sense=1 if stated[split.signal] > split.divide else -1, dark_rapids=dark_rapids)
        for split in _splits(path)
        if split.signal in stated
    ]
    if HEIGHT in stated and Z_DIRECTION in path.signals and readings:
        readings.insert(
            0 if path.relative_z else len(readings), replace(readings[0], signal=Z_DIRECTION, divide=0)
        )
    readings = [reading for reading in readings if len(reading.strokes[0])]
    if stated and not readings:
        return LiftRule(path, None, divide=np.inf)  # which draws nothing
    return max(readings, key=lambda reading: reading.score, default=LiftRule(path, None, dark_rapids=True))


def _splits(path: Toolpath) -> Iterator[LiftRule]:
    """Each output at each level that may divide up from down, the likeliest first."""
    z_first = (Z_DIRECTION, HEIGHT) if path.relative_z else (HEIGHT, Z_DIRECTION)
    for signal in dict.fromkeys((*z_first, SPINDLE, *path.signals)):
        levels = np.unique(path.signals.get(signal, np.empty(0)))
        levels = levels[~np.isnan(levels)]
        above_zero = np.flatnonzero((levels[:-1] <= 0) & (levels[1:] > 0))
        widest = np.argsort(-np.diff(levels), kind="stable")[:WIDEST_GAPS]
        for gap in dict.fromkeys([*above_zero, *widest]):
            yield LiftRule(path, signal, float(levels[gap : gap + 2].mean()))


def _sense(high: LiftRule, pen: PenLift) -> LiftRule | None:
    """The reading with its high side down, or the opposite one, as the clues have it."""
    low, path = replace(high, sense=-1), high.path
    possible = [reading for reading in (high, low) if len(reading.strokes[0])]
    if len(possible) < 2:
        return replace(possible[0], lead=SURE) if possible else None
    sides = high.inked, low.inked
    side_at = high.down.astype(int) - low.down
    clues = 0  # that the high side is down

    if path.rapid.any() and not path.rapid.all():  # rapids are for travel
        shares = [path.rapid[side].mean() if side.any() else 0.5 for side in sides]
        clues += round(STRONG * (shares[1] - shares[0]))
    more, fewer = (int(np.sum(_bends(path, side) & side)) for side in sides)  # travel is straight
    clear = max(more, fewer) > 3 * min(more, fewer) + PARKING_BENDS
    clues += int(np.sign(more - fewer)) * (STRONG if clear else 1)
    feeds = [path.feed[path.moves[side & ~path.rapid]] for side in sides]
    if len(feeds[0]) and len(feeds[1]):  # travel is faster
        high_feed, low_feed = np.median(feeds[0]), np.median(feeds[1])
        clues += int(high_feed < low_feed) - int(high_feed > low_feed)
    clues -= side_at[path.moves[0]]  # the first move is travel
    parks = not path.xy[path.moves[-1]].any()  # so is a last one to the origin, and the pen is left up
    clues -= side_at[path.moves[-1] if parks else np.flatnonzero(side_at)[-1]]
    if high.is_for(pen) != low.is_for(pen):  # failing the machine's own sense, the usual one
        clues += 1 if high.is_for(pen) else -1
    elif high.signal in (HEIGHT, Z_DIRECTION):
        clues -= 1
    elif low.level(down=True) == 0 and not str(high.signal).startswith("M280"):
        clues += 1
    return replace(high if clues > 0 else low, lead=abs(int(clues)))


def _bends(path: Toolpath, side: Mask) -> Mask:
    """Which moves are arcs, or turn from the move before while the pen stays on the same side."""
    arcs = np.isin(path.step[path.moves], (MoveKind.CLOCKWISE, MoveKind.ANTICLOCKWISE))
    return np.asarray(arcs | (path.turns & (side == np.roll(side, 1))))


def _by_feed_moves(path: Toolpath, tried: list[LiftRule]) -> LiftRule:
    """G0 is up and G1 is down, as long as any laser is on."""
    plain = LiftRule(path, None, dark_rapids=True)
    if not plain.travels and (busy := [reading for reading in tried if reading.travels]):
        raise _either(max(busy, key=lambda reading: reading.score), plain)
    lit = [LiftRule(path, name, dark_rapids=True) for name in POWERS[:2] if name in path.signals]
    return next((reading for reading in lit if reading.inked.any()), plain)


def _either(*readings: LiftRule) -> AmbiguousLift:
    def option(reading: LiftRule) -> str:
        if reading.signal == Z_DIRECTION:
            heights = reading.path.signals[HEIGHT]
            return f"Z{np.nanmax(heights) if reading.sense > 0 else np.nanmin(heights):g}"
        return reading.command(down=True)

    first, second = map(option, readings)
    return AmbiguousLift(
        f"the pen may be down with `{first}` or with `{second}`, so say which with"
        f' --draws-with "{first}" or --draws-with "{second}"'
    )
