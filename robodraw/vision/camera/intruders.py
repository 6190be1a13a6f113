"""Whatever is over the sheet and is not the machine: a hand, a sleeve, or something left lying.

Any one of four signs is enough: a shade that no light explains, ink or an edge of the sheet that has gone,
a cover over the machine, and an outline that was not there when the view was last clear.
"""

import numpy as np

from robodraw.core.ink import Mask
from robodraw.vision import filters
from robodraw.vision.camera.calibration import Calibration, stored_picture
from robodraw.vision.camera.evidence import PENUMBRA, Changes, ClearView, Evidence
from robodraw.vision.camera.limbs import SLIVER, find_limbs
from robodraw.vision.camera.machine_finder import MachineFinder, salience
from robodraw.vision.camera.obstacles import ObstacleFinder, Obstacles
from robodraw.vision.camera.outlines import Backdrop
from robodraw.vision.camera.silhouettes import PLAINEST, Silhouette
from robodraw.vision.camera.surround import Surround, runs
from robodraw.vision.filters import Blobs

SMALLEST_THING = 300.0  # mm^2: two fingertips
ALONG_EDGE = 70.0  # mm; a machine that hides more of the sheet's edge lies along it
WIDEST_TAPE = 36.0  # mm of the sheet's edge; a wrist hides more
FIRM_LINE = 0.08  # of the light in a coarse pixel
STRONGEST_LIGHT = 0.45  # that a lamp adds to the logarithm of one colour, or takes from it
COVERED = 0.4  # of a line's darkness, that is left under a thing
DOUBTFUL = np.float32(0.3)  # the weight of what may be only light


class IntruderDetector:
    """Masks are over `finder.surround`. Nothing depends on a thing's colour, or on the camera's rate."""

    def __init__(self, area: Surround, calibration: Calibration) -> None:
        self._area, empty = area, stored_picture(calibration.empty)
        self.finder = ObstacleFinder(area, empty, calibration.sheet)
        self._machine = MachineFinder(area, calibration)
        self.parked_outline = self._machine.parked.outline
        self._empty = None if empty is None else Backdrop(self.finder.empty, area)
        # Only the sheet's edge proves a shade to be light, so on a pale desk outlines have to do.
        self._is_pale = empty is not None and not self.finder.has_clear_edge
        self._near = area.depth > -area.play
        self._least = SMALLEST_THING * area.scale**2
        self._fixtures = np.zeros(area.shape, bool)  # tape, and things on the desk
        self._accepted = self._fixtures  # those of them that the user has vouched for
        self._clear: dict[bool, ClearView] = {}  # the last with the machine parked, and without
        self.forget_sheet()

    def forget_sheet(self) -> None:
        self.finder.forget_ink()
        self.forget_lines()

    def forget_lines(self) -> None:
        """The person may rub them out, or lay another sheet."""
        self._lines = np.zeros(self._area.shape, np.float32)

    def intruders(self, seen: Obstacles, *, parked: bool, settled: bool = False) -> Mask:
        """In a view that has long been `settled`, a new outline may be a new light or a thing put down."""
        if not seen.has_sheet:
            return self._area.on_sheet & ~self._fixtures
        evidence = self._evidence(seen, parked, settled)
        found = self._unexplained(evidence, parked)
        if parked or not found.any():
            return found
        # A pale machine stands out less than its own shadow, which may have been taken for it.
        changes = evidence.changes
        pose = self._machine.moving.best_fit(changes.salience * np.where(seen.like_shadow, DOUBTFUL, 1))
        others = self._unexplained(
            Evidence(self._area, seen, changes, pose, self._machine.around(pose)), parked
        )
        return found if others.any() else others

    def note_clear_view(self, seen: Obstacles, *, parked: bool) -> None:
        """There is no intruder, so what shows belongs there."""
        area, backdrop = self._area, Backdrop(seen.logs, self._area)
        if not parked:
            evidence = self._evidence(seen, parked)
            beside = self._unexplained(evidence, parked) & area.grown(evidence.machine, 2 * SLIVER)
            if beside.any():  # the machine may look like this again
                outline = evidence.pose.outline | beside
                self._machine.moving.add(Silhouette(outline, evidence.changes.salience, None))
            self._clear[False] = ClearView(backdrop, evidence.machine)
            return
        machine = self._machine.around(self._machine.parked)
        things = Blobs.of(seen.solid & ~machine)
        harmless = things.mask(~self._reach_in(things, seen, machine, seen.like_paper)) & ~area.on_sheet
        self._accepted = self._accepted & area.grown(seen.unusual, 8)
        self._fixtures = self._accepted | (area.grown(harmless, 4) & ~area.on_sheet & ~machine)
        self._clear = {True: ClearView(backdrop, machine)}
        self.finder.note_scribbles(seen)

    def note_lines(self, seen: Obstacles) -> None:
        """In a clear view. From now on, they go missing only under a thing or with the sheet."""
        area = self._area
        is_line = (seen.lines > FIRM_LINE) & area.on_sheet & ~area.grown(seen.solid | self.parked_outline, 8)
        self._lines = seen.lines * is_line

    def accept(self, seen: Obstacles, *, parked: bool) -> None:
        """The user says that nothing here is an intruder."""
        self.forget_lines()
        if parked:
            found = self._area.grown(self.intruders(seen, parked=True, settled=True), 4)
            self._accepted, self._fixtures = self._accepted | found, self._fixtures | found
            self.finder.take_as_ink((found & seen.solid & self._area.on_sheet).astype(np.float32))
        self.note_clear_view(seen, parked=parked)

    def lines_are_gone(self, seen: Obstacles, *, parked: bool) -> bool:
        """Whether much of the ink of the last clear view is missing, although nothing covers it."""
        if (gone := self._covered_ink(seen)).sum() <= 10:
            return False
        in_sight = (
            (self._lines > 0) & ~self._area.grown(seen.solid, 6) & ~self._evidence(seen, parked).machine
        )
        return bool((gone & in_sight).sum() > max(COVERED * in_sight.sum(), 10))

    def _evidence(self, seen: Obstacles, parked: bool, settled: bool = False) -> Evidence:
        if self._empty is None:
            changes = Changes(None, [], (seen.solid & ~self._fixtures) * np.float32(PLAINEST))
        else:
            views = [view for was_parked, view in self._clear.items() if was_parked or not parked]
            first = self._empty.change(seen)
            later = [] if settled else [(view, view.backdrop.change(seen)) for view in views]
            stands_out = salience(first.logs) * np.where(seen.solid | bool(later), 1, DOUBTFUL)
            for view, change in later:
                stands_out = np.minimum(stands_out, salience(change.logs) + view.machine)
            changes = Changes(first, later, filters.extend(stands_out, ~self.finder.inked))
        pose = self._machine.parked if parked else self._machine.moving.best_fit(changes.salience)
        return Evidence(self._area, seen, changes, pose, self._machine.around(pose))

    def _unexplained(self, evidence: Evidence, parked: bool) -> Mask:
        area, found = self._area, self._things(evidence, parked)
        first, later, _ = evidence.changes
        if first is None:
            return found
        found |= self._machine.covered(evidence.pose, self.finder.empty + first.logs)
        if later or self._is_pale:
            # No two sheets lie quite alike, so an outline along their edge tells nothing.
            in_sight = area.watched & ~area.rim & (np.abs(area.depth) > area.play)
            in_sight &= ~area.grown(self.finder.inked, PENUMBRA)
            if not later:
                in_sight &= self.finder.compared & ~self._fixtures
            found |= find_limbs(evidence, in_sight, parked=parked)
        return found

    def _things(self, evidence: Evidence, parked: bool) -> Mask:
        """By their shade, and by the ink and the edge that they hide."""
        area, seen, machine, new = self._area, evidence.seen, evidence.machine, ~self._fixtures
        first, is_new = evidence.changes.since_calibration, evidence.changes.is_new
        # A glove as white as the paper shows there only by the ink that it covers.
        covered = area.grown(self._covered_ink(seen), 4)
        if ((seen.solid | covered) & new & ~machine).sum() < self._least / 3:
            return np.zeros_like(new)
        shadow = evidence.shadow
        if first and self._is_pale:
            solid = seen.solid & ~seen.like_shadow & ~shadow & (salience(first.logs) > STRONGEST_LIGHT)
        else:
            # A shadow that ends just where the sheet does wipes out its edge.
            at_edge = seen.like_shadow[area.inner][area.nearest_station] & self._near & ~area.on_sheet
            solid = seen.solid & ~(shadow & (seen.like_shadow | at_edge))
            if not parked:
                solid &= is_new | ~seen.like_shadow
        things = Blobs.of(filters.opening((solid | covered) & ~machine, filters.square(3)))
        lies_on_sheet = things.count(area.on_sheet & new) >= self._least
        no_clutter = is_new & new if self._clear else seen.like_paper
        reaches_in = (things.count(new) >= self._least / 3) & self._reach_in(
            things, seen, machine, no_clutter
        )
        return things.mask(lies_on_sheet | reaches_in)

    def _covered_ink(self, seen: Obstacles) -> Mask:
        faded = filters.dilate(seen.lines, filters.square(3)) < COVERED * self._lines
        return faded & ~self.finder.crowded

    def _reach_in(self, things: Blobs, seen: Obstacles, machine: Mask, no_clutter: Mask) -> Mask:
        """Which things come to the sheet from out of sight, as an arm does and a strip of tape does not."""
        area = self._area
        wholes = Blobs.of(filters.opening(seen.unusual & ~machine, filters.square(3)))
        from_outside = things.count(wholes.mask(wholes.count(area.rim) > 0)) > 0
        hides = runs(seen.hides_edge, round(WIDEST_TAPE * area.scale / 2)) & ~machine[area.edge]
        is_wide = np.bincount(things.labels[area.edge][hides], minlength=len(things.areas)) > 2
        # Beyond a machine that lies along the edge, an arm may show only on the desk.
        along = runs(machine[area.edge], round(ALONG_EDGE * area.scale / 2))[area.nearest_station]
        at_sheet = things.count(self._near | (area.grown(machine, PENUMBRA) & along & no_clutter)) > 0
        return np.asarray((at_sheet & from_outside & (things.areas >= self._least)) | is_wide)
