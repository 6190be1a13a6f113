"""Pictures with a map of each part: U-2-Net's masks for the body, and `faces.json` for the rest.

`faces.json` is model-labelled. Its coordinates are for a picture whose longer side is LABEL_SIDE.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from robodraw.sources.shading.follow import Grid
from robodraw.sources.shading.sitters import Parts
from robodraw.vision import filters
from robodraw.vision.files import Pixels, load

LABEL_SIDE = 400
SIDE = 1000  # px at which the maps are made
UNKNOWN = np.nan  # in a map, where it is not to be learned from
MASK_FOLDERS = {"test_human_images": "u2net_test_human_images_results", "test_images": "u2net_results"}
CLOSE_UPS = 5  # of each picture
LEAST_FACE = 20  # px across in the file, to be worth a close-up

Face = dict[str, Any]


def labels() -> dict[str, list[Face]]:
    faces: dict[str, list[Face]] = json.loads(Path(__file__).with_name("faces.json").read_text())
    return faces


def views(path: Path, faces: list[Face], random: np.random.Generator) -> Iterator[tuple[Pixels, Grid]]:
    """The whole picture and then close-ups in other light, each with its (height, width, parts) maps."""
    original = load(path).pixels
    pixels = filters.scaled(original, SIDE / max(original.shape))
    maps = np.dstack(_parts(path, faces, pixels.shape[:2]))
    yield pixels, maps
    boxes = [np.array(face["box"]) for face in faces]
    boxes = [box for box in boxes if (box[2] - box[0]) * max(original.shape) / LABEL_SIDE > LEAST_FACE]
    for _ in range(CLOSE_UPS if boxes else 0):
        corners = boxes[random.integers(len(boxes))].reshape(2, 2) * SIDE / LABEL_SIDE
        size = np.ptp(corners, axis=0).max()
        middle = corners.mean(axis=0) + size * random.normal(0, 0.12, 2)
        reach = size * random.uniform(0.65, 1.7)
        (left, top), (right, bottom) = (middle - reach).clip(0).astype(int), (middle + reach).astype(int)
        window = np.s_[top:bottom, left:right]
        flip = np.s_[:, :: random.choice([1, -1])]
        yield _relit(pixels[window][flip], maps[window][flip][..., 0], random), maps[window][flip].copy()


def _relit(pixels: Pixels, body: Grid, random: np.random.Generator) -> Pixels:
    """The sitter and the background each get their own exposure, as against the light or with a flash."""
    behind, sitter = np.exp(random.normal(0.1, 0.35, 2))
    gamma = behind + (sitter - behind) * np.nan_to_num(body, nan=1)
    lit: Pixels = (255 * (pixels / 255) ** gamma[..., None] * random.uniform(0.6, 1)).astype(np.uint8)
    return filters.grey(lit) if random.random() < 0.2 else lit


def _parts(path: Path, faces: list[Face], shape: tuple[int, ...]) -> Parts:
    parts = Parts(*np.zeros((len(Parts._fields), *shape), np.float32))
    if path.parent.name not in MASK_FOLDERS:
        parts.body[:] = UNKNOWN
    elif faces:  # the other masks are of things
        mask = path.parents[1] / MASK_FOLDERS[path.parent.name] / f"{path.stem}.png"
        parts.body[:] = filters.resize(1 - filters.tone(load(mask).pixels), shape)
    for face in faces:
        left, top, right, bottom = face["box"]
        middle, size = ((left + right) / 2, (top + bottom) / 2), (right - left, bottom - top)
        _oval(parts.face, middle, size[0] * 1.04, size[1] * 1.02)
        for corners in face.get("hair", []):
            lock = np.rint(np.reshape(corners, (-1, 2)) * SIDE / LABEL_SIDE).astype(np.int32)
            cv2.fillPoly(parts.hair, [lock], (1,))
        if "eyes" not in face:
            _oval(parts.eyes, middle, *size, UNKNOWN)
            _oval(parts.features, middle, *size, UNKNOWN)
            continue
        unit = max(size[0], 0.72 * size[1])
        for x, y in face["eyes"]:
            _oval(parts.eyes, (x, y), 0.24 * unit, 0.13 * unit)
            _oval(parts.features, (x, y - 0.05 * unit), 0.36 * unit, 0.27 * unit)  # with the brow
        _oval(parts.features, face["nose"], 0.32 * unit, 0.17 * unit)
        _oval(parts.features, face["mouth"], 0.46 * unit, 0.22 * unit)
    if all(face.get("furred") for face in faces):
        parts.hair[:] = parts.body
    elif not all("hair" in face for face in faces):
        parts.hair[(parts.body > 0.1) & (filters.depth(parts.face > 0) < SIDE / 200)] = UNKNOWN
    return parts


def _oval(plane: Grid, middle: tuple[float, float], width: float, height: float, value: float = 1) -> None:
    x, y, width, height = (length * SIDE / LABEL_SIDE for length in (*middle, width, height))
    cv2.ellipse(plane, ((x, y), (width, height), 0), (value,), cv2.FILLED)
