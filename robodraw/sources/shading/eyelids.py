"""The lids around an iris, as two smooth arcs. Lengths are in the iris's radii."""

from typing import NamedTuple

import numpy as np

from robodraw.core.drawing import Points, resample
from robodraw.sources.shading.almonds import Almond, Shapes, best_almond, downwards, tones
from robodraw.sources.shading.brush import widened
from robodraw.sources.shading.follow import STEP, Grid
from robodraw.sources.shading.grid import Places, at
from robodraw.sources.shading.strokes import Floats, normals_of

SHAPES = Shapes((0, 0.05, 0, 0.05, -0.2, 0.1, 0), (0.13, 0.08, 0.13, 0.08, 0.07, 0.05, 0.25), 0.008)
EDGE = 1 / 22  # of the eye's width: how far from a lid the tones on each side of it are read
LASH_LINE, WHITES = 0.5, 0.8  # the worth of a dark upper lid and of a light inside, against the lids' edges
OPENING = 0.25, 0.85, 1.05  # the least and the most above the middle of the iris, and the most below
STARING = 0.6  # the loss of worth for each radius past those; a crease or a spectacle's rim lies there
LASHES = 0.25, 0.55  # the least and the most that the upper lid swells
LASH_TONES = 0.4, 0.9  # the tones above it for each
LOWER_LID = 0.12  # of its length at each end is left out, or the eye would look made up


class Iris(NamedTuple):
    middle: complex
    radius: float
    dark: float  # its tone
    white: float  # the tone beside it


def lids_around(iris: Iris, tone: Grid, middle: complex, span: complex) -> Almond:
    """For an eye that is usually a `span` from its left corner to its right, and is mapped about `middle`."""
    edge, level = EDGE * abs(span), iris.white + 0.4 * (iris.dark - iris.white)
    way = span / abs(span)

    def beside(places: Places) -> Floats:
        """1 beside the iris, where the eye is lighter than its lids, and 0 in it."""
        return np.asarray(((np.abs(places - iris.middle) / iris.radius - 0.95) / 0.3).clip(0, 1))

    def worth(eye: Almond) -> Floats:
        upper, lower = eye
        in_upper, in_lower = edge * downwards(upper), -edge * downwards(lower)
        lashes, apart = tones(tone, upper - 0.6 * in_upper), (eye.heights / (2 * edge)).clip(0, 1)
        edges = beside(upper + in_upper) * (lashes - tones(tone, upper + in_upper))
        darker = tones(tone, lower - 0.8 * in_lower) - tones(tone, lower + in_lower)
        edges += (1.7 * beside(lower + in_lower) - 0.7) * darker
        inner = eye.across(0.3, 0.5, 0.7)
        lit = ((level - tones(tone, inner)) * (2 * beside(inner) - 1)).mean(axis=0)
        seen = apart * edges + WHITES * lit * eye.heights / (2 * iris.radius)
        seen += LASH_LINE * (lashes - tones(tone, upper - 2.6 * in_upper))
        above = ((iris.middle - upper) / way).imag.max(axis=1) / iris.radius
        below = ((lower - iris.middle) / way).imag.max(axis=1) / iris.radius
        past = np.abs(above - above.clip(*OPENING[:2])) + (below - OPENING[2]).clip(0)
        return np.asarray(seen.mean(axis=1) * np.sqrt(eye.width / abs(span)) - STARING * past)

    return best_almond(iris.middle + way * ((middle - iris.middle) / way).real / 2, span, SHAPES, worth)


def lid_lines(lids: list[Points], tone: Grid, radius: float) -> list[Points]:
    """For the upper and the lower, in cells. The upper one is as bold as its lashes are dark."""
    upper, lower = (resample(arc, STEP) for arc in lids)
    darkness = float(at(tone, upper - normals_of(upper, 1) * radius * np.mean(LASHES)).mean())
    taper = np.sin(np.linspace(0, np.pi, len(upper))).clip(0) ** 0.6
    swell = radius * np.interp(darkness, LASH_TONES, LASHES) * taper
    corner = round(LOWER_LID * len(lower))
    return [widened(upper, -swell, 0 * swell), lower[corner : len(lower) - corner]]
