"""Many close-ups from few sitters: turned, relit, with other hair, and set before other things."""

import cv2
import numpy as np
from numpy.random import Generator

from robodraw.sources.shading.follow import Grid
from robodraw.sources.shading.grid import blur
from robodraw.sources.shading.sitters import Parts, ramp
from robodraw.training.portrait.examples import Example
from robodraw.vision import filters
from robodraw.vision.files import Pixels

SIDE = 400  # px
REACH = 0.65, 1.8  # of a close-up from its middle, in face heights
TILT = 12  # degrees, usually
# How often each change is made.
NEW_BACKGROUND, NEW_HAIR, DARK_GROUND, BLURRED, GREY = 0.6, 0.35, 0.2, 0.25, 0.15
FLASH, BLINK = 0.3, 0.3
MOST_CUSHIONS = 4


def close_up(example: Example, scenes: list[Pixels], random: Generator) -> tuple[Pixels, Grid]:
    """Around one of its faces, with its maps. `scenes` are pictures with nobody in them."""
    pixels, maps = _cropped(_blinking(example, random) if random.random() < BLINK else example, random)
    colours, parts = _shares(pixels), Parts(*np.nan_to_num(maps).transpose(2, 0, 1).copy())
    if random.random() < NEW_HAIR:
        colours = _mixed(colours, _dyed(colours, random), blur(parts.hair, 4) * parts.body)
    behind = colours
    if not np.isnan(maps[..., 0]).any():
        if random.random() < NEW_BACKGROUND:
            behind = _furnished(scenes[random.integers(len(scenes))], parts.body, random)
        behind = _relit(behind, random)
        if random.random() < FLASH:
            behind *= 1 - random.uniform(0.5, 1) * _cast_shadow(parts.body, random)[..., None]
        behind *= random.uniform(0, 0.3) if random.random() < DARK_GROUND else 1
        colours = _mixed(behind, _relit(colours, random), parts.body)
    else:
        colours = _relit(colours, random)
    if random.random() < BLURRED:
        colours = blur(colours, random.uniform(1, 3))
    pixels = (255 * colours + random.normal(0, 2, colours.shape)).clip(0, 255).astype(np.uint8)
    return filters.grey(pixels) if random.random() < GREY else pixels, maps


def _blinking(example: Example, random: Generator) -> Example:
    """No sitter has closed eyes, so each upper lid is stretched down, with its lashes, over the iris."""
    maps, drop = example.maps.copy(), random.uniform(1.2, 1.6)
    irises = maps[..., Parts._fields.index("irises")]
    blobs = filters.Blobs.of(irises > 0.5)
    y, x = np.indices(irises.shape, np.float32)
    rows = np.array(y)
    for (column, row), area in zip(blobs.centres[1:], blobs.areas[1:], strict=True):
        radius = np.sqrt(area / np.pi)
        lowered = np.interp((y - row) / radius, (-1.5, drop - 0.9, 0.9, 1), (0, drop, drop, 0))
        rows -= radius * lowered * (1 - ((x - column) / (2.6 * radius)) ** 4).clip(0)
    irises[irises > 0] = 0
    pixels = np.asarray(cv2.remap(example.pixels, np.array(x), rows, cv2.INTER_LINEAR), np.uint8)
    return example._replace(pixels=pixels, maps=maps)


def _cropped(example: Example, random: Generator) -> tuple[Pixels, Grid]:
    box = example.boxes[random.integers(len(example.boxes))]
    size = np.ptp(box, axis=0).max()
    middle, reach = box.mean(axis=0) + size * random.normal(0, 0.12, 2), size * random.uniform(*REACH)
    (left, top), (right, bottom) = (middle - reach).clip(0).astype(int), (middle + reach).astype(int)
    way, tilt = random.choice([1, -1]), random.normal(0, TILT)

    def seen(plane: Grid) -> Grid:
        plane = plane[top:bottom, left:right][:, ::way].copy()
        plane = filters.scaled(plane, SIDE / max(plane.shape[:2]))
        height, width = plane.shape[:2]
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), tilt, 1)
        return np.asarray(cv2.warpAffine(plane, turn, (width, height), borderMode=cv2.BORDER_REPLICATE))

    pixels = seen(example.pixels.astype(np.float32)).clip(0, 255).astype(np.uint8)
    return pixels, np.dstack([seen(example.maps[..., part]) for part in range(len(Parts._fields))]).clip(0, 1)


def _furnished(scene: Pixels, body: Grid, random: Generator) -> Grid:
    """Part of a `scene`, with cushions: a seat or a pillow is soft and near, as clothes are."""
    side = round(min(scene.shape[:2]) * random.uniform(0.25, 1))
    top, left = (random.integers(length - side + 1) for length in scene.shape[:2])
    colours = _shares(filters.resize(scene[top : top + side, left : left + side], body.shape))
    colours = blur(colours, float(np.exp(random.uniform(-1, 2))))
    y, x = np.indices(body.shape, np.float32) / SIDE
    for _ in range(random.integers(MOST_CUSHIONS + 1)):
        folds = filters.resize(random.normal(size=random.integers(2, 14, 2)).astype(np.float32), body.shape)
        folds = blur(folds, 6)
        (across, down), (wide, high) = random.uniform(0, 1, 2), random.uniform(0.15, 0.6, 2)
        reach = (((x - across) / wide) ** 4 + ((y - down) / high) ** 4) ** 0.25 + 0.05 * folds
        light = (1 - 0.4 * reach.clip(0, 1) ** 4) * (1 + random.uniform(0, 0.25) * folds)
        colours = _mixed(colours, light[..., None] * random.beta(0.8, 0.8, 3), ramp(reach, 1.01, 0.99))
    shadow = np.roll(blur(body, random.uniform(5, 25)), random.integers(-15, 16), axis=1)
    return np.asarray(colours * (1 - random.uniform(0, 0.8) * shadow[..., None]), np.float32).clip(0, 1)


def _cast_shadow(body: Grid, random: Generator) -> Grid:
    """As a flash leaves it on a wall: sharp, dark and beside the head, like more hair."""
    across, down = random.choice([1, -1]) * random.uniform(10, 70), random.uniform(-5, 45)
    moved = cv2.warpAffine(body, np.array([[1, 0, across], [0, 1, down]]), body.shape[::-1])
    return blur(np.asarray(moved, np.float32), random.uniform(1, 6))


def _dyed(colours: Grid, random: Generator) -> Grid:
    """Anything from black to white."""
    return np.dstack([filters.grey(colours) ** float(np.exp(random.uniform(-1.6, 0.8)))] * 3)


def _relit(colours: Grid, random: Generator) -> Grid:
    gain = random.uniform(0.6, 1.1) * np.exp(random.normal(0, 0.07, 3))
    return np.asarray(colours.clip(0) ** np.exp(random.normal(0.1, 0.35)) * gain, np.float32)


def _shares(pixels: Pixels) -> Grid:
    return np.asarray(pixels / np.float32(255), np.float32)


def _mixed(under: Grid, over: Grid, opacity: Grid) -> Grid:
    return np.asarray(under + opacity[..., None] * (over - under), np.float32)
