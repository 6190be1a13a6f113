"""Solid things under a light, as stand-ins for the subject of a photograph.

They have what marks on paper lack: shading, gleams, cast shadows, dark crevices and a depth of field.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from robodraw.core.drawing import Points
from robodraw.core.jit import jit
from robodraw.training.ink import figures, motifs, things
from robodraw.training.ink.colouring import Spaces
from robodraw.training.ink.dice import SIDE, Dice, Plane, X, Y, blank, coloured, mixed, spread, step
from robodraw.vision import filters

BOX, CYLINDER, BALL = 0, 2, 3  # each by how many of its axes are round
NOWHERE = -1000.0  # the height where there is no body, in px towards the camera
GAMMA = 2.2  # light adds up linearly, and pictures are stored with this exponent
Solid = tuple[int, Points, Points, int]  # its shape, its centre, its half axes in columns, its material
MATERIALS = 6


def with_bodies(dice: Dice, backdrop: Plane, library: figures.Library, crowded: bool) -> Plane:
    """One thing or a few before the backdrop or, if `crowded`, a view that is full of them."""
    organic, solids = dice.chance(0.45), []
    copies = dice.pick([1, 1, 1, 4, 30] if crowded else [1, 1, 1, 1, 3, 6])
    for _ in range(dice.count(2, 7) if crowded and copies < 30 else dice.pick([1, 1, 2])):
        size = dice.between(45, 115) / copies**0.3
        thing = _creature(dice, library) if organic else _machine(dice)
        for _ in range(copies):
            at = np.append(figures.CENTRE, 0) + dice.rng.normal(
                0, 70 if crowded else 15 + 30 * (copies > 1), 3
            )
            turn = Rotation.from_rotvec(dice.rng.normal(0, (0.4, 0.6, 0.1 + 0.8 * (copies > 1)))).as_matrix()
            solids += [(s, size * turn @ centre + at, size * turn @ axes, m) for s, centre, axes, m in thing]
    height, materials = blank() + NOWHERE, np.zeros((SIDE, SIDE), np.int32)
    for shape, centre, axes, material in solids:
        _raise(
            shape,
            centre,
            np.linalg.inv(axes),
            np.linalg.norm(axes, ord=1, axis=1),
            material,
            height,
            materials,
        )
    body = height > NOWHERE
    if not body.any():
        return backdrop
    lit = _lit(dice, filters.extend(height, body), _skins(dice, materials), organic)
    cover = filters.blur(body.astype(np.float32), 0.6)
    if organic:
        shaggy = dice.pick([0.2, 0.2, 0.6, 1.5])
        cover = dice.warped(cover, shaggy, 3)
    if dice.chance(0.55):
        cast = np.roll(cover, (dice.count(0, 14), dice.count(-8, 8)), (0, 1))
        backdrop = backdrop * spread(1 - dice.between(0.15, 0.75) * things.soft(cast, dice.scale(3, 14)))
    picture = mixed(backdrop, lit, cover)
    if dice.chance(0.25):
        far = step(float(np.median(height[body])) - dice.between(0, 30) - height, 40)
        picture = mixed(picture, filters.blur(picture, dice.scale(1, 3.5)), filters.blur(far, 2))
    return picture


def _creature(dice: Dice, library: figures.Library) -> list[Solid]:
    """Limbs and lumps: anywhere about a trunk, or along the lines of something that is often drawn."""
    solids: list[Solid] = []
    if dice.chance(0.55):
        motif = motifs.person(dice) if dice.chance(0.4) else motifs.choose_motif(dice, library)
        strokes = [stroke for part in motif for stroke in part]
        for stroke in sorted(strokes, key=lambda line: -np.ptp(line, axis=0).sum())[:10]:
            points, material = 2 * stroke, dice.count(0, 3)
            variances, axes = np.linalg.eigh(np.cov(points.T, bias=True) + dice.scale(5e-4, 4e-3) * np.eye(2))
            half = np.diag([0, 0, 1.5 * math.sqrt(variances[0])])
            half[:2, :2] = 1.6 * axes * np.sqrt(variances)
            solids.append((BALL, np.append(points.mean(axis=0), dice.rng.normal(0, 0.05)), half, material))
        return solids
    for index in range(dice.count(1, 14)):
        half = dice.scale(0.4, 1) / (1 + index / 3) * np.array([1.2, dice.scale(0.15, 1), 0.6])
        half = np.array([dice.scale(0.3, 1), *[dice.scale(0.015, 0.12)] * 2]) if index > 5 else half
        turn = Rotation.from_rotvec(dice.rng.normal(0, (0.4, 0.4, 2))).as_matrix()
        _, centre, axes, _ = dice.pick(solids) if solids else (0, np.zeros(3), np.zeros((3, 3)), 0)
        at = centre + axes @ dice.rng.uniform(-0.9, 0.9, 3) + turn[:, 0] * half[0] * 0.6 * bool(solids)
        solids.append((BALL, at, turn * half, dice.pick([0, 0, 0, 0, 1, 1, 2])))
    return solids


def _machine(dice: Dice) -> list[Solid]:
    """Boxes, drums and rods that share their axes, with rows of keys, rails or windows."""
    solids: list[Solid] = []
    for index in range(dice.pick([1, 3, 8, 16, 24, 40])):
        half = np.exp(dice.rng.normal(0, 0.45, 3)) * 0.6 / (1 + index / 2) ** 0.75
        if dice.chance(0.3):
            half = np.array([*[dice.scale(0.01, 0.06)] * 2, dice.scale(0.3, 1.2)])
        axes = np.diag(half)[dice.rng.permutation(3)]
        _, centre, parent, _ = dice.pick(solids[:4]) if solids else (0, np.zeros(3), np.zeros((3, 3)), 0)
        at = centre + np.abs(parent).sum(axis=1) * dice.rng.normal((0, 0, 0.6), 0.8).clip(-1, 1)
        along = dice.count(0, 1)
        pitch = np.eye(3)[along] * (2.2 * np.abs(axes[along]).sum() + dice.scale(0.02, 0.15))
        shape, material = (
            dice.pick([BOX, BOX, CYLINDER, CYLINDER, BALL]),
            dice.count(0, min(index, MATERIALS - 1)),
        )
        count = dice.pick([1, 1, 2, 8]) if pitch.sum() < 0.4 else 1
        solids += [(shape, at + (copy - count // 2) * pitch, axes, material) for copy in range(count)]
    return solids


def _skins(dice: Dice, materials: Spaces) -> Plane:
    """Paint, cloth, fur or print, for each material."""
    colours = np.array([things.natural_colour(dice) ** dice.pick([1, 1, 1, 0.25]) for _ in range(MATERIALS)])
    colours[0] *= dice.pick([1, 1, 1, 0.3])  # against snow or the sky, a body is dark
    if dice.chance(0.4):  # bright plastic, fruit and clothes
        colours = (colours / colours.max(axis=1, keepdims=True)) ** dice.rng.choice(
            [0.1, 1, 3], (MATERIALS, 1)
        )
        colours *= dice.rng.choice([0.15, 0.7, 0.9, 0.95], (MATERIALS, 1))
    skin = colours[materials].astype(np.float32)
    for material in range(2):
        if dice.chance(0.6):
            if dice.chance(0.6):
                look = things.surface(dice)
            elif dice.chance(0.6):
                look = things.leaves(dice, dice.count(10, 200))
            else:
                letters = figures.printed(dice, dice.scale(6, 30), dice.chance(0.5), dice.tilt())
                look = mixed(
                    skin, spread(blank() + dice.pick([0.08, 0.95])), letters * step(dice.noise(50), 0.1)
                )
            skin = np.where((materials == material)[..., None], look, skin)
    return np.asarray(skin, np.float32)


def _lit(dice: Dice, height: Plane, skin: Plane, organic: bool) -> Plane:
    height = filters.blur(height, dice.scale(0.8, 3) if organic else 0.6)
    if not organic and dice.chance(0.5):  # seams, screws and embossing
        height += dice.between(1, 4) * filters.blur(filters.grey(things.leaves(dice, 150)), 0.7) ** 0.5 * 3
    if organic:  # folds and lumps
        folds = np.abs(dice.noise(dice.scale(12, 50), dice.scale(1, 4), dice.angle()))
        height += dice.scale(0.3, 4) * (dice.clouds(dice.scale(15, 50), 0.2) + dice.pick([0, 2]) * folds)
    down, across = np.gradient(height)
    toward = 1 / np.sqrt(1 + across**2 + down**2)
    x, y = dice.rng.normal((0, 0.6), 0.7).tolist()
    facing = ((1 + across * x + down * y) * toward / math.hypot(1, x, y)).clip(0)
    hidden = blank()
    for reach in (2, 5, 10, 18):
        nearer = np.asarray(
            cv2.remap(height, X - reach * x, Y - reach * y, cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE)
        )
        hidden = np.maximum(hidden, step(nearer - height - reach - 2, reach))
    crevices = (things.soft(height, 8) - height).clip(0, 25) / dice.scale(6, 30)
    direct = facing * (1 - filters.blur(hidden, dice.scale(0.7, 3))).clip(0)
    ambient = dice.between(0.06, 0.8)
    light = ambient * np.exp(-crevices) * (1 + 0.5 * down * toward) + (1.35 - ambient) * direct
    gleam = direct ** dice.scale(8, 120) * dice.pick([0, 0.1, 0.3, 0.9])
    if not organic and dice.chance(0.4):  # polished things mirror the room
        room = np.exp(1.2 * dice.clouds(40))
        mirrored = cv2.remap(
            room, X / 4 + 84 + 70 * across * toward, Y / 4 + 84 + 70 * down * toward, cv2.INTER_LINEAR
        )
        gleam += dice.scale(0.01, 0.15) * mirrored
    tint = dice.near((1, 1, 1), 0.06)  # the lamp and the sky differ in colour
    linear = skin.clip(0) ** GAMMA * (coloured(light, tint) + coloured(blank() + 0.03, 1 / tint**3)) + spread(
        gleam
    )
    return np.asarray(linear ** (1 / GAMMA), np.float32)


@jit
def _raise(
    shape: int,
    centre: Points,
    inverse: Points,
    reach: NDArray[np.float64],
    material: int,
    height: Plane,
    materials: Spaces,
) -> None:
    """Add one solid to the depth buffer, as a camera far away sees it."""
    for row in range(max(int(centre[1] - reach[1]), 0), min(int(centre[1] + reach[1]) + 1, SIDE)):
        for column in range(max(int(centre[0] - reach[0]), 0), min(int(centre[0] + reach[0]) + 1, SIDE)):
            back, front, a, b, c = -1e9, 1e9, 1e-12, 0.0, -1.0
            for axis in range(3):
                start = inverse[axis, 0] * (column - centre[0]) + inverse[axis, 1] * (row - centre[1])
                pace = inverse[axis, 2] + 1e-9
                if axis < shape:
                    a, b, c = a + pace * pace, b + start * pace, c + start * start
                else:
                    back, front = (
                        max(back, -start / pace - 1 / abs(pace)),
                        min(front, -start / pace + 1 / abs(pace)),
                    )
            if b * b > a * c:
                root = math.sqrt(b * b - a * c)
                back, front = max(back, (-b - root) / a), min(front, (-b + root) / a)
                if back < front and centre[2] + front > height[row, column]:
                    height[row, column], materials[row, column] = centre[2] + front, material
