"""The sitters in a photograph: a glance at all of it, then a close look around the faces."""

from pathlib import Path

import numpy as np

from robodraw.core.reuse import reusable
from robodraw.sources.portrait.bystanders import without_bystanders
from robodraw.sources.portrait.framing import Window, around
from robodraw.sources.portrait.lips import with_exact_lips
from robodraw.sources.portrait.matting import matte
from robodraw.sources.shading.grid import blur
from robodraw.sources.shading.sitters import Parts, Sitters, faces_in, is_furred, ramp
from robodraw.vision import filters
from robodraw.vision.files import Pixels

SIDE = 900  # px, of the maps
GLANCE, SEARCH, CLOSE_LOOK = 600, 1500, 1000  # patches; a search is for faces too small for a glance
SCENE_LOOK = 600  # patches around a face that is drawn with its scene, and so smaller
SMALL_FACE = 0.06  # of the picture's longer side: under two patches at a glance
NECK, BEARD = 0.1, 0.1  # face widths outside a face that may be its skin, and inside it that may be hair


@reusable(kept=2)
def close_up(pixels: Pixels, model: Path | None) -> tuple[Window, Parts] | None:
    """The part of the picture that a portrait may need, and its maps. Without a `model`, by the cascade."""
    small = filters.thumbnail(pixels, SIDE)
    parts = _glance(small, model)
    faces = faces_in(parts.face)
    if model and (not faces or faces[0].width < SMALL_FACE * max(small.shape)):
        parts = _glance(small, model, SEARCH)
    return _look_closely(pixels, parts, model, CLOSE_LOOK)


@reusable(kept=2)
def sitters_in_scene(pixels: Pixels, model: Path | None) -> Sitters | None:
    """For a drawing of the whole frame."""
    small = filters.thumbnail(pixels, SIDE)
    parts = _glance(small, model)
    if not (faces := faces_in(parts.face)):
        return Sitters(parts, 0 * parts.face, 0 * parts.face) if parts.face.max() > 0.5 else None
    width = faces[0].width
    if model is None:  # the outline is unknown, so the background recedes by degrees
        subject, parts = blur(parts.body, width / 6), parts._replace(body=np.ones_like(parts.body))
    else:
        if close := _look_closely(small, parts, model, SCENE_LOOK):
            window, closer = close
            for whole, part in zip(parts, closer.resized(small[window].shape), strict=True):
                whole[window] = part
        faces = faces_in(parts.face) or faces
        subject = matte(small, parts)
        parts = parts._replace(body=subject)
    parts = with_exact_lips(small, parts)
    skin = np.zeros(subject.shape, bool)
    for face in faces:
        if not is_furred(face, parts):  # a coat is hatched along its form anyway
            bare = (blur(parts.hair, width / 40) < 0.5) & (parts.body > 0.5)
            skin |= (filters.depth(~face.mask) < NECK * face.width) & bare
            skin |= filters.depth(face.mask) > BEARD * face.width
    return Sitters(parts, ramp(blur(skin.astype(np.float32), width / 40), 0.4, 0.6), subject)


def _glance(pixels: Pixels, model: Path | None, patches: int = GLANCE) -> Parts:
    if model is None:
        from robodraw.sources.portrait.cascade import guess_parts

        return guess_parts(pixels)
    from robodraw.sources.portrait.network import find_parts  # torch

    return find_parts(model, pixels, patches)


def _look_closely(
    pixels: Pixels, parts: Parts, model: Path | None, patches: int
) -> tuple[Window, Parts] | None:
    if not (faces := faces_in(parts.face)):
        return None
    rows, columns = near = around(faces, parts.face.shape)
    zoom = len(pixels) / len(parts.face)
    window = np.s_[
        round(rows.start * zoom) : round(rows.stop * zoom),
        round(columns.start * zoom) : round(columns.stop * zoom),
    ]
    crop = filters.scaled(pixels[window], SIDE / max(pixels[window].shape[:2]))
    closer = _glance(crop, model, patches) if model else None
    if closer is None or not faces_in(closer.face):
        closer = parts.mapped(lambda part: part[near]).resized(crop.shape)
    closer = without_bystanders(crop, closer) if model else closer
    return (window, closer) if faces_in(closer.face) else None
