"""A limb by its outline and by the grain that it hides, however like the paper or the desk it is."""

import numpy as np

from robodraw.core.ink import Mask
from robodraw.vision import filters
from robodraw.vision.camera.evidence import PENUMBRA, Evidence
from robodraw.vision.camera.outlines import edges_of_light
from robodraw.vision.camera.silhouettes import SHADOW_REACH
from robodraw.vision.camera.surround import Plane, Surround
from robodraw.vision.filters import Blobs

# Lengths are in millimetres.
APPROACH = 45.0  # from the sheet, within which a limb that moves is taken to be on its way there
OUTLINE_GAP = 10.0  # that a faint outline may have
SCRAP, FINGER, LIMB = 12.0, 30.0, 50.0  # of outline: too little to count, and enough for each of these
SLIVER, BULGE = 20.0, 75.0  # how far and how long the machine or its shadow may show beyond its outline
OUTLINE_WIDTH, SMALLEST_WIPE = 3, 7  # px


def find_limbs(evidence: Evidence, in_sight: Mask, *, parked: bool) -> Mask:
    """Outlines that neither the calibration nor any clear view had, and grain that all of them had.

    So what was in only one of those, such as the shadow of the parked machine, leaves no trace.
    """
    area, machine = evidence.area, evidence.machine
    first, later, _ = evidence.changes
    assert first
    has_moved = bool(later)
    outlines, wiped = first.outlines, first.wiped & in_sight & ~machine
    for view, change in later:
        outlines = change.outlines & (outlines | (view.machine & parked))
        wiped &= change.wiped | view.machine
    # A machine that was parked then and is parked now has the same outline and shadow, and explains nothing.
    is_explained = not (parked and has_moved)
    outlines = outlines & in_sight & ~(machine & is_explained)
    wiped = filters.opening(wiped, filters.square(SMALLEST_WIPE))
    if (outlines | wiped).sum() < FINGER * OUTLINE_WIDTH * area.scale:
        return np.zeros_like(outlines)
    touching = beside = np.zeros_like(outlines)
    if is_explained:
        outlines &= ~evidence.shadow | area.grown(evidence.unlike_shadow(), PENUMBRA)
        other_shadows = area.grown(machine, SHADOW_REACH) & area.grown(
            evidence.seen.like_shadow, 2 * PENUMBRA
        )
        touching = area.grown(machine, PENUMBRA)
        beside = area.grown(machine | evidence.shadow, SLIVER) | other_shadows
    if not (found := _limb_sized(outlines | wiped, area, touching, beside, has_moved)).any():
        return found
    # Lights seldom change during a job, so then one needs the better proof.
    latest, least_seen = (later[-1][1], 2 * LIMB) if has_moved else (first, LIMB)
    outlines &= ~edges_of_light(latest, in_sight & ~machine, area, least_seen)
    return _limb_sized(outlines | wiped, area, touching, beside, has_moved)


def _limb_sized(outlines: Mask, area: Surround, touching: Mask, beside: Mask, has_moved: bool) -> Mask:
    """What is `touching` the machine is a part of it, and so is a small thing `beside` it."""
    scraps, groups = Blobs.of(outlines), Blobs.of(area.grown(outlines, OUTLINE_GAP))
    outlines = scraps.mask(scraps.extents > SCRAP * area.scale)

    def length(where: Mask) -> Plane:
        return np.asarray(groups.count(outlines & where) / (OUTLINE_WIDTH * area.scale), np.float32)

    whole, from_outside = length(area.watched), groups.count(area.rim) > 0
    if has_moved:
        approaches = from_outside & (length(area.depth > -APPROACH) > SCRAP)
        found = (approaches | (length(area.on_sheet) > SCRAP)) & (whole > FINGER)
    else:  # whatever has been put on the desk since the calibration is new too
        reaches_in = from_outside & (groups.count(area.depth > 0) > 0) & (whole > LIMB)
        found = reaches_in | (length(area.on_sheet) > FINGER)
    is_long = (groups.extents > BULGE * area.scale) & (length(~touching) > SCRAP)
    return groups.mask(found & (is_long | (length(~beside) > SCRAP))) & outlines
