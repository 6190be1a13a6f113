"""Pictures with a map of each part: U-2-Net's masks for the body, and `faces.json` for the rest.

`faces.json` is model-labelled. Its coordinates are for a picture whose longer side is LABEL_SIDE.
"""

import json
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from robodraw.sources.shading.follow import Grid
from robodraw.sources.shading.sitters import Parts
from robodraw.sources.shading.strokes import Floats
from robodraw.vision import filters
from robodraw.vision.files import Pixels, load

LABEL_SIDE = 400
SIDE = 1000  # px at which the maps are made
UNKNOWN = np.nan  # in a map, where it is not to be learned from
MASK_FOLDERS = {"test_human_images": "u2net_test_human_images_results", "test_images": "u2net_results"}
IRIS = 0.11  # face widths across
LEAST_FACE = 20  # px across in the file, to be worth a close-up

Face = dict[str, Any]


class Example(NamedTuple):
    pixels: Pixels
    maps: Grid  # (height, width, parts)
    boxes: list[Floats]  # of the faces that are worth a close-up, as their two corners


def examples(data: Path) -> dict[str, Example]:
    found = {}
    labels: dict[str, list[Face]] = json.loads(Path(__file__).with_name("faces.json").read_text())
    for name, faces in labels.items():
        original = load(data / name).pixels
        pixels = filters.scaled(original, SIDE / max(original.shape))
        boxes = [np.reshape(face["box"], (2, 2)) / LABEL_SIDE for face in faces]
        boxes = [box * SIDE for box in boxes if np.ptp(box[:, 0]) * max(original.shape) > LEAST_FACE]
        found[name] = Example(pixels, np.dstack(_parts(data / name, faces, pixels.shape[:2])), boxes)
    return found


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
        if "ears" not in face and not face.get("furred"):
            _oval(parts.ears, middle, 2 * size[0], 1.2 * size[1], UNKNOWN)
        _polygons(parts.hair, face.get("hair", []))
        _polygons(parts.ears, face.get("ears", []))
        _polygons(parts.hair, face.get("ears", []), 0)
        if "eyes" not in face:
            for part in parts.eyes, parts.features, parts.lips, parts.irises:
                _oval(part, middle, *size, UNKNOWN)
            continue
        unit = max(size[0], 0.72 * size[1])
        for x, y in face["eyes"]:
            _oval(parts.eyes, (x, y), 0.24 * unit, 0.13 * unit)
            _oval(parts.irises, (x, y), IRIS * unit, IRIS * unit, UNKNOWN if face.get("furred") else 1)
            _oval(parts.features, (x, y - 0.05 * unit), 0.36 * unit, 0.27 * unit)  # with the brow
        _oval(parts.features, face["nose"], 0.32 * unit, 0.17 * unit)
        for part in parts.features, parts.lips:
            _oval(part, face["mouth"], 0.46 * unit, 0.22 * unit)
    furred = [face.get("furred", False) for face in faces]
    parts.coat[:] = UNKNOWN if any(furred) else 0
    if all(furred):
        parts.hair[:] = parts.coat[:] = parts.body
    elif not all("hair" in face for face in faces):
        parts.hair[(parts.body > 0.1) & (filters.depth(parts.face > 0) < SIDE / 200)] = UNKNOWN
    return parts


def _polygons(plane: Grid, polygons: list[list[int]], value: float = 1) -> None:
    for corners in polygons:
        points = np.rint(np.reshape(corners, (-1, 2)) * SIDE / LABEL_SIDE).astype(np.int32)
        cv2.fillPoly(plane, [points], (value,))


def _oval(plane: Grid, middle: tuple[float, float], width: float, height: float, value: float = 1) -> None:
    x, y, width, height = (length * SIDE / LABEL_SIDE for length in (*middle, width, height))
    cv2.ellipse(plane, ((x, y), (width, height), 0), (value,), cv2.FILLED)
