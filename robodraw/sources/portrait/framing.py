"""Head and shoulders: what a portrait keeps of a photograph. Lengths are in face widths."""

import numpy as np

from robodraw.sources.shading.follow import Grid
from robodraw.sources.shading.sitters import Face, ramp
from robodraw.vision import filters

Window = tuple[slice, slice]

HAIR_ABOVE, HAIR_BESIDE = 1.15, 1.6  # the most that hair, a hat or ears reach beyond the brow and the nose
SHOULDERS_BELOW = 0.55  # the chin
SHOULDERS_BESIDE = 1.3
CUT_FADE = 0.13  # over which the drawing fades where the photograph's own edge cuts the sitter
MARGIN = 0.03
RIM = 6  # px left blank, so that the picture's edge is not outlined as the sitter's


def around(faces: list[Face], shape: tuple[int, ...]) -> Window:
    """All that the portrait may need."""
    boxes = np.array(
        [
            (face.x, face.top, face.x, face.bottom)
            + face.width * np.array([-HAIR_BESIDE, -HAIR_ABOVE, HAIR_BESIDE, 1.3 * SHOULDERS_BELOW])
            for face in faces
        ]
    )
    left, top = boxes[:, :2].min(axis=0).clip(0).astype(int).tolist()
    right, bottom = np.ceil(boxes[:, 2:].max(axis=0)).astype(int).tolist()
    return np.s_[top : min(bottom, shape[0]), left : min(right, shape[1])]


def vignette(faces: list[Face], body: Grid) -> Grid:
    """1 on the heads, falling to 0 down the shoulders along a curve, and where the picture cuts them."""
    y, x = np.indices(body.shape, np.float32)
    kept, heads = np.zeros((2, *body.shape), np.float32)
    for face in faces:
        across = np.abs(x - face.x) / face.width
        below = (y - face.bottom) / face.width
        bust = np.hypot(across / (1.15 * SHOULDERS_BESIDE), (below + 0.6).clip(0) / (0.6 + SHOULDERS_BELOW))
        kept = np.maximum(kept, ramp(bust, 1.05, 0.55))
        heads = np.maximum(heads, ramp(np.hypot(across, (y - face.y) / face.width / 1.25), 0.75, 0.55))
    cut = body > 0.5
    cut[1:-1, 1:-1] = False
    cut[0] = False  # hair that thins towards the crown would look bald
    inset = filters.depth(~cut).clip(0, len(body)) / faces[0].width
    kept *= np.maximum(ramp(inset, -CUT_FADE / 4, CUT_FADE), heads)
    kept[:RIM] = kept[-RIM:] = kept[:, :RIM] = kept[:, -RIM:] = 0
    return np.asarray(kept)


def tight(shown: Grid, face_width: float) -> Window:
    """Around what will be drawn."""
    rows, columns = np.nonzero(shown > 0.1)
    margin = round(MARGIN * face_width)
    return np.s_[
        max(rows.min() - margin, 0) : rows.max() + margin + 1,
        max(columns.min() - margin, 0) : columns.max() + margin + 1,
    ]
