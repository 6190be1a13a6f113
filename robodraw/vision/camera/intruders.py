"""Whatever is over the sheet and is not the machine: a hand, a sleeve, or something left lying."""

import numpy as np

from robodraw.core.ink import Mask
from robodraw.vision import filters
from robodraw.vision.camera.calibration import Calibration, stored_picture
from robodraw.vision.camera.obstacles import ObstacleFinder, Obstacles
from robodraw.vision.camera.silhouettes import ORIGIN_PLAY, Silhouettes, bars, joined, tour_spacing
from robodraw.vision.camera.sources import Frame
from robodraw.vision.camera.surround import Surround, runs
from robodraw.vision.filters import Blobs

SMALLEST_THING = 300.0  # mm^2: two fingertips
ALONG_EDGE = 70.0  # mm; a machine that hides more of the sheet's edge lies along it
WIDEST_TAPE = 36.0  # mm of the sheet's edge; a wrist hides more
SHADOW_REACH = 50.0  # mm from the machine to its shadow, which has the same outline
FIRM_LINE = 0.08  # of the light in a coarse pixel
COVERED = 0.4  # of a line's contrast, that is left under a thing


class IntruderDetector:
    """Masks are over `finder.surround`. Nothing depends on a thing's colour, or on the frame before."""

    def __init__(self, surround: Surround, calibration: Calibration) -> None:
        self._area = area = surround
        empty, scene = stored_picture(calibration.empty), stored_picture(calibration.scene)
        self.finder = then = ObstacleFinder(area, empty, calibration.sheet)
        if not np.allclose(area.sheet.outline(), calibration.sheet.outline()):
            then = ObstacleFinder(Surround(calibration.lens, calibration.sheet), empty, calibration.sheet)

        def outline(picture: Frame | None) -> Mask:
            if picture is None:
                return np.zeros(area.shape, bool)
            return area.view.carry(joined(then.find(picture).solid, then.surround), then.surround.view)

        self.parked_outline = outline(scene)
        outlines = [outline(stored_picture(pose)) for pose in calibration.poses]
        if not outlines:
            guesses = bars(then.surround, calibration.machine.area)
            outlines = [area.view.carry(bar, then.surround.view) for bar in guesses]
        play = 0.75 * tour_spacing(calibration.sheet.size)
        self._moving = Silhouettes(area, [self.parked_outline, *outlines], play)
        self._parked = Silhouettes(area, [self.parked_outline], ORIGIN_PLAY)
        self._near = area.watched & (area.depth > -area.play)
        self._least = SMALLEST_THING * area.scale**2
        self._fixtures = np.zeros(area.shape, bool)  # tape, and things on the desk
        self._accepted = self._fixtures  # those of them that the user has vouched for
        self.forget_sheet()

    def forget_sheet(self) -> None:
        self.finder.forget_ink()
        self.forget_lines()

    def forget_lines(self) -> None:
        """The person may rub them out, or lay another sheet."""
        self._lines = np.zeros(self._area.shape, np.float32)

    def intruders(self, seen: Obstacles, *, parked: bool) -> Mask:
        if not seen.has_sheet:
            return self._area.on_sheet & ~self._fixtures
        area, new = self._area, ~self._fixtures
        # A glove as white as the paper shows there only by the ink that it covers.
        covered = area.grown(self._covered(seen), 4)
        machine = self._machine(seen.solid | covered, seen, parked)
        outlines = area.grown(seen.outlines & ~area.grown(machine, 2), 2)
        others = filters.opening((seen.solid | covered | outlines) & ~machine, filters.square(3))
        if (others & new).sum() < self._least / 3:
            return np.zeros_like(others)
        dark = seen.like_shadow & seen.unusual & ~machine & area.grown(others, 12)
        shadow = Silhouettes(area, [machine], SHADOW_REACH, 2.0).best_cover(dark.astype(np.float32), 0)
        shadow = shadow & (seen.like_shadow | outlines) & ~covered
        things = Blobs.of(filters.opening(others & ~shadow, filters.square(3)))
        lies_on_sheet = things.count(area.on_sheet & new) >= self._least
        reaches_in = (things.count(new) >= self._least / 3) & self._reach_in(things, seen, machine)
        return things.mask(lies_on_sheet | reaches_in)

    def note_clear_view(self, seen: Obstacles) -> None:
        """The machine is parked and there is no intruder, so what shows belongs there."""
        area, machine = self._area, self._machine(seen.solid, seen, parked=True)
        things = Blobs.of(seen.solid & ~machine)
        harmless = things.mask(~self._reach_in(things, seen, machine)) & ~area.on_sheet
        self._accepted = self._accepted & area.grown(seen.solid | seen.outlines, 8)
        self._fixtures = self._accepted | (area.grown(harmless, 4) & ~area.on_sheet & ~machine)
        self.finder.note_scribbles(seen)

    def note_lines(self, seen: Obstacles) -> None:
        """In a clear view. From now on, they go missing only under a thing or with the sheet."""
        area = self._area
        is_line = (seen.lines > FIRM_LINE) & area.on_sheet & ~area.grown(seen.solid | self.parked_outline, 8)
        self._lines = seen.contrast * is_line

    def accept(self, seen: Obstacles, *, parked: bool) -> None:
        """The user says that nothing here is an intruder."""
        self.forget_lines()
        if parked:
            found = self._area.grown(self.intruders(seen, parked=True), 4)
            self._accepted, self._fixtures = self._accepted | found, self._fixtures | found
            self.finder.take_as_ink((found & seen.solid & self._area.on_sheet).astype(np.float32))
        else:
            self._moving.add(seen.solid & ~self._fixtures)

    def lines_are_gone(self, seen: Obstacles) -> bool:
        """Whether much of the ink of the last clear view is missing, although nothing covers it."""
        in_sight = (self._lines > 0) & ~self._area.grown(seen.solid, 6)
        gone = (self._covered(seen) & in_sight).sum()
        return bool(gone > 0.4 * in_sight.sum() and gone > 10)

    def _covered(self, seen: Obstacles) -> Mask:
        return filters.dilate(seen.contrast, filters.square(3)) < COVERED * self._lines

    def _machine(self, solid: Mask, seen: Obstacles, parked: bool) -> Mask:
        things = Blobs.of(solid & ~self._fixtures)
        # Clutter on the desk and the machine's own shadow must not draw the outline away.
        weights = things.mask(things.count(self._near) > 0) * (self._near + np.float32(0.2))
        weights[seen.like_shadow] *= 0.2
        return (self._parked if parked else self._moving).best_cover(weights, self._least / 10)

    def _reach_in(self, things: Blobs, seen: Obstacles, machine: Mask) -> Mask:
        """Which things come to the sheet from out of sight, as an arm does and a strip of tape does not."""
        area = self._area
        # Where the machine lies along the edge, what is as white as paper shows only on the desk beyond.
        along = runs(machine[area.edge], round(ALONG_EDGE * area.scale / 2))[area.nearest_station]
        beyond_machine = along & area.grown(machine, 6) & seen.like_paper & ~self._near
        at_sheet = (things.count(self._near) > 0) | (things.count(beyond_machine) > self._least / 4)
        wholes = Blobs.of(filters.opening(seen.unusual & ~machine, filters.square(3)))
        from_outside = things.count(wholes.mask(wholes.count(area.rim) > 0)) > 0
        hides = runs(seen.hides_edge, round(WIDEST_TAPE * area.scale / 2)) & ~machine[area.edge]
        is_wide = np.bincount(things.labels[area.edge][hides], minlength=len(things.areas)) > 2
        return np.asarray((at_sheet & from_outside & (things.areas >= self._least)) | is_wide)
