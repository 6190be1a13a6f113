"""Whatever is over the sheet and is not the machine: a hand, a sleeve, or something left lying.

Any one of four signs is enough: a shade that no light explains, ink or an edge of the sheet that has gone,
a cover over the machine, and an outline that was not there when the view was last clear.
"""

from typing import NamedTuple

import numpy as np

from robodraw.core.ink import Mask
from robodraw.vision import filters
from robodraw.vision.camera.calibration import Calibration, stored_picture
from robodraw.vision.camera.machine_finder import MachineFinder, salience
from robodraw.vision.camera.obstacles import DEEPEST_SHADOW, ObstacleFinder, Obstacles
from robodraw.vision.camera.outlines import Backdrop, Change, edges_of_light
from robodraw.vision.camera.silhouettes import LEEWAY, PLAINEST, SHADOW_REACH, Silhouette, shadow_of
from robodraw.vision.camera.surround import Plane, Surround, runs
from robodraw.vision.filters import Blobs

SMALLEST_THING = 300.0  # mm^2: two fingertips
# Lengths are in millimetres.
ALONG_EDGE = 70.0  # a machine that hides more of the sheet's edge lies along it
WIDEST_TAPE = 36.0  # of the sheet's edge; a wrist hides more
APPROACH = 45.0  # from the sheet, within which a limb that moves is taken to be on its way there
OUTLINE_GAP = 10.0  # that a faint outline may have
SCRAP, FINGER, LIMB = 12.0, 30.0, 50.0  # of outline: too little to count, and enough for each of these
SLIVER, BULGE = 20.0, 75.0  # how far and how long the machine or its shadow may show beyond its outline
PENUMBRA = 4.0
# Differences of logarithms:
FIRM_LINE = 0.08
STRONGEST_LIGHT = 0.45  # that a lamp adds to one colour, or takes from it
FAINTEST_SHADOW, SHADOW_TINT = 0.06, 0.1
COVERED = 0.4  # the share of a line's darkness that is left under a thing
DOUBTFUL = 0.3  # the weight of what may be only light


class _ClearView(NamedTuple):
    backdrop: Backdrop
    machine: Mask


class _Evidence(NamedTuple):
    """One view, set against what is known of the scene."""

    seen: Obstacles
    pose: Silhouette
    machine: Mask
    since_calibration: Change | None
    since_clear: list[tuple[_ClearView, Change]]  # the latest last
    salience: Plane  # how much each place stands out from every view of the scene without the machine

    @property
    def is_new(self) -> Mask:
        return self.salience > FAINTEST_SHADOW


class IntruderDetector:
    """Masks are over `finder.surround`. Nothing depends on a thing's colour, or on the camera's rate."""

    def __init__(self, area: Surround, calibration: Calibration) -> None:
        self._area, empty = area, stored_picture(calibration.empty)
        self.finder = ObstacleFinder(area, empty, calibration.sheet)
        self._machine = MachineFinder(area, calibration)
        self.parked_outline = self._machine.parked.outline
        self._empty = None if empty is None else Backdrop(self.finder.empty, area)
        # Only the sheet's edge proves a shade to be light, so on a pale desk outlines have to do.
        self._tells_light = empty is None or self.finder.has_clear_edge
        self._near = area.depth > -area.play
        self._least = SMALLEST_THING * area.scale**2
        self._fixtures = np.zeros(area.shape, bool)  # tape, and things on the desk
        self._accepted = self._fixtures  # those of them that the user has vouched for
        self._clear: dict[bool, _ClearView] = {}  # the last clear view with the machine parked, and without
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
        look = self._look(seen, parked, by_clear_views=not settled)
        found = self._unexplained(look, parked)
        if parked or not found.any():
            return found
        # A pale machine stands out less than its own shadow, which may have been taken for it.
        pose = self._machine.moving.best_fit(
            np.where(seen.like_shadow, DOUBTFUL * look.salience, look.salience)
        )
        others = self._unexplained(look._replace(pose=pose, machine=self._machine.around(pose)), parked)
        return found if others.any() else others

    def note_clear_view(self, seen: Obstacles, *, parked: bool) -> None:
        """There is no intruder, so what shows belongs there."""
        area, look = self._area, self._look(seen, parked)
        view = _ClearView(Backdrop(seen.logs, area), look.machine)
        if not parked:
            beside = self.intruders(seen, parked=False) & area.grown(look.machine, 2 * SLIVER)
            if beside.any():  # the machine may look like this again
                self._machine.moving.add(Silhouette(look.pose.outline | beside, look.salience, None))
            self._clear[False] = view
            return
        things = Blobs.of(seen.solid & ~look.machine)
        harmless = things.mask(~self._reach_in(things, look)) & ~area.on_sheet
        self._accepted = self._accepted & area.grown(seen.unusual, 8)
        self._fixtures = self._accepted | (area.grown(harmless, 4) & ~area.on_sheet & ~look.machine)
        self._clear = {True: view}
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
        in_sight = (self._lines > 0) & ~self._area.grown(seen.solid, 6) & ~self._look(seen, parked).machine
        gone = (self._covered_ink(seen) & in_sight).sum()
        return bool(gone > COVERED * in_sight.sum() and gone > 10)

    def _look(self, seen: Obstacles, parked: bool, by_clear_views: bool = True) -> _Evidence:
        first = self._empty and self._empty.change(seen)
        usable = [True] if parked else [True, False] if first else []
        views = [self._clear[key] for key in usable if by_clear_views and key in self._clear]
        later = [(view, view.backdrop.change(seen)) for view in views]
        stands_out = self._salience(seen, first, later)
        pose = self._machine.parked if parked else self._machine.moving.best_fit(stands_out)
        return _Evidence(seen, pose, self._machine.around(pose), first, later, stands_out)

    def _salience(
        self, seen: Obstacles, first: Change | None, later: list[tuple[_ClearView, Change]]
    ) -> Plane:
        if first is None:
            found = (seen.solid & ~self._fixtures) * np.float32(PLAINEST)
        elif not later:
            found = salience(first.logs) * np.where(seen.solid, 1, DOUBTFUL).astype(np.float32)
        else:
            found = salience(first.logs)
            for view, change in later:
                found = np.minimum(found, salience(change.logs) + view.machine)
        return filters.extend(found, ~self.finder.inked)

    def _unexplained(self, look: _Evidence, parked: bool) -> Mask:
        shadow = self._shadow(look)
        found = self._things(look, shadow, parked) | self._limbs(look, shadow, parked)
        if look.since_calibration:
            found |= self._machine.covered(look.pose, self.finder.empty + look.since_calibration.logs)
        return found

    def _shadow(self, look: _Evidence) -> Mask:
        """The machine's."""
        area, seen = self._area, look.seen
        darkness, is_light = (seen.like_shadow & seen.unusual).astype(np.float32), ~seen.like_shadow
        for _, change in look.since_clear[-1:]:
            darkness = np.maximum(darkness / 2, _is_shaded(change.logs))
            is_light &= np.abs(filters.grey(change.logs)) < FAINTEST_SHADOW
        darkness = (darkness - is_light) * (area.watched & ~look.machine)
        return area.grown(shadow_of(look.pose.outline, darkness, area), LEEWAY + PENUMBRA)

    def _things(self, look: _Evidence, shadow: Mask, parked: bool) -> Mask:
        """By their shade, and by the ink and the edge that they hide."""
        area, seen, new = self._area, look.seen, ~self._fixtures
        # A glove as white as the paper shows there only by the ink that it covers.
        others = area.grown(self._covered_ink(seen), 4)
        is_excused = shadow if parked else shadow | ~look.is_new
        # A shadow that ends just where the sheet does wipes out its edge.
        is_dim = seen.like_shadow | (
            area.grown(seen.like_shadow, 2 * area.play) & shadow & ~area.on_sheet & self._near
        )
        solid = seen.solid & ~(is_excused & is_dim)
        if look.since_calibration and not self._tells_light:
            solid &= ~seen.like_shadow & (salience(look.since_calibration.logs) > STRONGEST_LIGHT)
        others |= solid
        things = Blobs.of(filters.opening(others & ~look.machine, filters.square(3)))
        if things.count(new)[1:].sum() < self._least / 3:
            return np.zeros_like(others)
        lies_on_sheet = things.count(area.on_sheet & new) >= self._least
        reaches_in = (things.count(new) >= self._least / 3) & self._reach_in(things, look)
        return things.mask(lies_on_sheet | reaches_in)

    def _limbs(self, look: _Evidence, shadow: Mask, parked: bool) -> Mask:
        """By outlines that neither the calibration nor a clear view had, and by grain that both had."""
        area, first, later = self._area, look.since_calibration, look.since_clear
        # No two sheets lie quite alike, so an outline along their edge tells nothing.
        sight = area.watched & ~area.rim & (np.abs(area.depth) > area.play)
        sight &= ~area.grown(self.finder.inked, PENUMBRA)
        if not later:
            sight &= self.finder.compared & ~self._fixtures
        if first is None or (self._tells_light and not later):
            return np.zeros_like(sight)
        outlines, wiped = first.outlines, first.wiped & sight & ~look.machine
        for view, change in later:
            outlines = change.outlines & (outlines | (view.machine & parked))
            wiped &= change.wiped | view.machine
        outlines = outlines & sight
        if not (parked and later):  # or the machine and its shadow lie where they lay
            outlines &= ~look.machine & (~shadow | area.grown(self._unlike_shadow(look), PENUMBRA))
        wiped = filters.opening(wiped, filters.square(7))
        second_shadows = area.grown(look.machine, SHADOW_REACH) & area.grown(
            look.seen.like_shadow, 2 * PENUMBRA
        )
        beside_machine = area.grown(look.machine | shadow, SLIVER) | second_shadows
        beside_machine &= not (parked and later)
        if not self._limb_sized(outlines | wiped, beside_machine, bool(later)).any():
            return np.zeros_like(sight)
        outlines &= ~edges_of_light(first, sight & ~look.machine, area)
        return self._limb_sized(outlines | wiped, beside_machine, bool(later))

    def _unlike_shadow(self, look: _Evidence) -> Mask:
        found = look.seen.solid & ~look.seen.like_shadow
        for view, change in look.since_clear[-1:]:
            found = look.is_new & ~_is_shaded(change.logs) & ~view.machine
        return filters.opening(found & ~look.machine, filters.square(5))

    def _limb_sized(self, outlines: Mask, beside_machine: Mask, has_moved: bool) -> Mask:
        area, scraps = self._area, Blobs.of(outlines)
        groups = Blobs.of(area.grown(outlines, OUTLINE_GAP))
        outlines = scraps.mask(scraps.extents > SCRAP * area.scale)

        def length(where: Mask) -> Plane:
            return np.asarray(groups.count(outlines & where) / (3 * area.scale), np.float32)  # 3 px wide

        whole, from_outside = length(area.watched), groups.count(area.rim) > 0
        if has_moved:
            at_sheet = (length(area.on_sheet) > SCRAP) | (
                from_outside & (length(area.depth > -APPROACH) > SCRAP)
            )
            found = at_sheet & (whole > FINGER)
        else:  # whatever has been put on the desk since the calibration is new too
            reaches_in = from_outside & (groups.count(area.depth > 0) > 0) & (whole > LIMB)
            found = reaches_in | (length(area.on_sheet) > FINGER)
        is_apart = (groups.extents > BULGE * area.scale) | (length(~beside_machine) > SCRAP)
        return groups.mask(found & is_apart) & outlines

    def _covered_ink(self, seen: Obstacles) -> Mask:
        faded = filters.dilate(seen.lines, filters.square(3)) < COVERED * self._lines
        return faded & ~self.finder.crowded

    def _reach_in(self, things: Blobs, look: _Evidence) -> Mask:
        """Which things come to the sheet from out of sight, as an arm does and a strip of tape does not."""
        area, seen, machine = self._area, look.seen, look.machine
        wholes = Blobs.of(filters.opening(seen.unusual & ~machine, filters.square(3)))
        from_outside = things.count(wholes.mask(wholes.count(area.rim) > 0)) > 0
        hides = runs(seen.hides_edge, round(WIDEST_TAPE * area.scale / 2)) & ~machine[area.edge]
        is_wide = np.bincount(things.labels[area.edge][hides], minlength=len(things.areas)) > 2
        # Beyond a machine that lies along the edge, an arm may show only on the desk.
        along = runs(machine[area.edge], round(ALONG_EDGE * area.scale / 2))[area.nearest_station]
        beyond = area.grown(machine, PENUMBRA) & along
        at_sheet = (
            things.count(self._near | (beyond & (look.is_new if look.since_clear else seen.like_paper))) > 0
        )
        return np.asarray((at_sheet & from_outside & (things.areas >= self._least)) | is_wide)


def _is_shaded(change: Plane) -> Mask:
    level, tint = filters.grey(change), filters.strongest(change) - filters.weakest(change)
    return (level < -FAINTEST_SHADOW) & (level > DEEPEST_SHADOW) & (tint < SHADOW_TINT)
