"""The last step of a face: its lines move a little, until the ink that they really leave is closest to it."""

import numpy as np

from robodraw.core.drawing import Indices, Points, pack, unpack
from robodraw.core.render import render
from robodraw.sources.shading.balance import Resemblance
from robodraw.sources.shading.follow import Grid, diffused
from robodraw.sources.shading.grid import PEN, at, blur, links
from robodraw.sources.shading.hatching import slid
from robodraw.sources.shading.sitters import ramp
from robodraw.vision import filters

ZOOM = 3  # at the grid's own size, lines that touch would seem to have paper between them
STEPS = 16
STIFFNESS = 55  # rounds in which forces are spread along a line; ruled lines that bent would read as wrinkles
STIFF_WIDTH = 250  # cells; in a narrower face they must bend sooner
DENSE = 0.18, 0.45  # the tones between which ruled lines come to bend; a sparse one slides as a whole
TEXTURE = 1.8, 6.0  # cells; the blurs between which uneven spacing shows
FACE_WEIGHT = 32.0  # of the resemblance, against that unevenness
STRONGEST = 0.04  # of the force across a line; more can tear it into a scribble
GROWTH, FASTEST_GROWTH = 1.5, 0.08  # of the force along a line at its ends


def cover_of(lines: list[Points], shape: tuple[int, ...]) -> Grid:
    """The share of each cell that is inked, with overlaps counted once."""
    return filters.resize(_finely(*pack(lines), shape), shape)


def settled(
    strands: list[Points], ruled: list[Points], fixed: list[Points], wanted: Grid, face: Resemblance
) -> list[Points]:
    """Both, slid sideways and grown or cut at their ends, with about the same length in all."""
    stiffness = round(STIFFNESS * np.clip(face.width / STIFF_WIDTH, 0.6, 1))
    dense = ramp(blur(wanted, TEXTURE[1]), *DENSE)
    others = _finely(*pack(fixed), wanted.shape)

    def push(points: Points, offsets: Indices, normals: Points) -> Points:
        fine = np.maximum(_finely(points, offsets, wanted.shape), others)
        ink = filters.resize(fine, wanted.shape)
        need = blur(wanted - ink, TEXTURE[0]) - blur(wanted - ink, TEXTURE[1]) + FACE_WEIGHT * face.need(ink)

        def gain(side: Points) -> np.typing.NDArray[np.float64]:
            """A line's edge that lies in other ink changes nothing by moving."""
            bare = 1 - at(fine, _zoomed(points + 0.7 * PEN * side))
            return at(need, points + PEN / 2 * side) * bare / PEN

        force = diffused(normals * (gain(normals) - gain(-normals))[:, None], links(offsets), stiffness)
        force = force.clip(-STRONGEST, STRONGEST)
        first_ruled = offsets[len(strands)]
        counts = np.diff(offsets)
        rigid = np.repeat(np.add.reduceat(force, offsets[:-1]) / counts[:, None], counts, axis=0)
        force[first_ruled:] += ((rigid - force) * (1 - at(dense, points))[:, None])[first_ruled:]
        ends = np.concatenate([offsets[:-1], offsets[1:] - 1])
        outwards = normals[ends, ::-1] * (-1, 1) * np.repeat([-1, 1], len(offsets) - 1)[:, None]
        longer = GROWTH * at(need * face.matters, points[ends])
        force[ends] += outwards * (longer - longer.mean()).clip(-FASTEST_GROWTH, FASTEST_GROWTH)[:, None]
        return force

    return slid(strands + ruled, push, STEPS, wanted.shape)


def _finely(points: Points, offsets: Indices, shape: tuple[int, ...]) -> Grid:
    return render(unpack(_zoomed(points), offsets), (ZOOM * shape[1], ZOOM * shape[0]), ZOOM * PEN).darkness


def _zoomed(points: Points) -> Points:
    return (points + 0.5) * ZOOM - 0.5
