"""The sitters in a photograph: a glance at all of it, then a close look around the faces."""

from pathlib import Path

import numpy as np

from robodraw.core.reuse import reusable
from robodraw.sources.portrait.framing import Window, around
from robodraw.sources.portrait.matting import matte
from robodraw.sources.shading.grid import blur
from robodraw.sources.shading.sitters import Parts, Sitters, faces_in, ramp
from robodraw.vision import filters
from robodraw.vision.files import Pixels

SIDE = 900  # px, of the maps
GLANCE, SEARCH, CLOSE_LOOK = 600, 1500, 1000  # patches; a search is for faces too small for a glance
SMALL_FACE = 0.06  # of the picture's longer side: under two patches at a glance
NECK = 0.25, 0.5  # face widths from the face, over which its manner of drawing gives way to the scene's


@reusable(kept=2)
def close_up(pixels: Pixels, model: Path | None) -> tuple[Window, Parts] | None:
    """The part of the picture that a portrait may need, and its maps. Without a `model`, by the cascade."""
    small = filters.thumbnail(pixels, SIDE)
    parts = _glance(small, model)
    faces = faces_in(parts.face)
    if model and (not faces or faces[0].width < SMALL_FACE * max(small.shape)):
        parts = _glance(small, model, SEARCH)
    return _look_closely(pixels, parts, model)


@reusable(kept=2)
def sitters_in_scene(pixels: Pixels, model: Path | None) -> Sitters | None:
    """For a drawing of the whole frame."""
    small = filters.thumbnail(pixels, SIDE)
    parts = _glance(small, model)
    if not (faces := faces_in(parts.face)):
        return Sitters(parts, 0 * parts.face, 0 * parts.face) if parts.face.max() > 0.5 else None
    width = faces[0].width
    apart = filters.depth(~np.any([face.mask for face in faces], axis=0)) / width
    if model is None:  # the outline is unknown, so the background recedes by degrees
        everywhere = parts._replace(body=np.ones_like(parts.body))
        return Sitters(everywhere, ramp(apart, 0.12, 0.03), blur(parts.body, width / 8))
    if close := _look_closely(small, parts, model):
        window, closer = close
        for whole, part in zip(parts, closer.resized(small[window].shape), strict=True):
            whole[window] = part
    parts = parts._replace(body=matte(small, parts.body, faces))
    head = np.maximum(ramp(apart, NECK[1], NECK[0]), ramp(blur(parts.hair, width / 15), 0.1, 0.4))
    return Sitters(parts, head, parts.body)


def _glance(pixels: Pixels, model: Path | None, patches: int = GLANCE) -> Parts:
    if model is None:
        from robodraw.sources.portrait.cascade import guess_parts

        return guess_parts(pixels)
    from robodraw.sources.portrait.network import find_parts  # torch

    return find_parts(model, pixels, patches)


def _look_closely(pixels: Pixels, parts: Parts, model: Path | None) -> tuple[Window, Parts] | None:
    if not (faces := faces_in(parts.face)):
        return None
    rows, columns = near = around(faces, parts.face.shape)
    zoom = len(pixels) / len(parts.face)
    window = np.s_[
        round(rows.start * zoom) : round(rows.stop * zoom),
        round(columns.start * zoom) : round(columns.stop * zoom),
    ]
    crop = filters.scaled(pixels[window], SIDE / max(pixels[window].shape[:2]))
    closer = _glance(crop, model, CLOSE_LOOK) if model else None
    if closer is None or not faces_in(closer.face):
        closer = parts.mapped(lambda part: part[near]).resized(crop.shape)
    return (window, closer) if faces_in(closer.face) else None
