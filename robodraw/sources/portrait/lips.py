"""Lips differ from skin more in colour than in tone, so greys lose them. Lengths are in face widths."""

import cv2
import numpy as np

from robodraw.sources.shading.grid import blur
from robodraw.sources.shading.sitters import Parts, faces_in, is_furred, ramp
from robodraw.vision import filters
from robodraw.vision.files import Pixels

AROUND = 0.03, 0.1  # from the map of the mouth, between which there is only skin
YELLOW = 0.6  # of CIELAB's b* is taken from its a*, since skin in shadow is redder but yellower too
FAINTEST = 2.5, 5.0  # differences in that redness, between which lips come to be seen
SMALLER_LIP = 0.3  # of the larger, at least; a nostril or a blemish is less
SOFTNESS = 1 / 130


def with_exact_lips(pixels: Pixels, parts: Parts) -> Parts:
    """For `parts` that say only where a mouth is. Lips that are no redder than the skin are left out."""
    lips = parts.lips * (parts.coat >= 0.5)  # an animal's mouth stays as it is
    if pixels.ndim == 2:
        return parts._replace(lips=lips)
    _, red, yellow = cv2.split(cv2.cvtColor(pixels / np.float32(255), cv2.COLOR_RGB2LAB))
    for face in faces_in(parts.face):
        mouth = face.mask & (parts.lips > 0.5)
        away = filters.depth(~mouth) / face.width
        skin = face.mask & (away > AROUND[0]) & (away < AROUND[1]) & (parts.body > 0.5)
        if is_furred(face, parts) or not (mouth.any() and skin.any()):
            continue
        redness = blur(np.asarray(red - YELLOW * yellow, np.float32), SOFTNESS * face.width)
        likely = blur(parts.lips, face.width / 30)
        usual, full = float(np.percentile(redness[skin], 70)), float(np.percentile(redness[mouth], 85))
        share = (
            (redness - usual) / max(full - usual, FAINTEST[0]) * ramp(likely, 0.05, 0.5) * (away < AROUND[1])
        )
        found = ramp(blur(share.clip(0, 1), SOFTNESS * face.width), 0.35, 0.6)
        blobs = filters.Blobs.of(found > 0.05)
        found *= blobs.mask(blobs.areas > SMALLER_LIP * blobs.areas[1:].max(initial=0))
        lips = np.maximum(lips, found * float(np.interp(full - usual, FAINTEST, (0, 1))))
    return parts._replace(lips=lips)
