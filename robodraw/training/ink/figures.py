"""What gets drawn in a scene: doodles, handwriting, diagrams and print."""

import functools
import string
from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from robodraw.core.drawing import Points
from robodraw.training.ink.dice import SIDE, Dice, Plane, filled, turned

Strokes = list[Points]
Library = Sequence[Sequence[Points]]  # people's drawings and characters, each centred in a unit square

CENTRE = np.full(2, SIDE / 2)
SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]])
STOPS: list[list[float]] = [[], [], [0], [-0.9, -0.1], [-1.9]]  # a full stop, a colon or an apostrophe
TYPE_SIZE = 48  # px at which print is set, before it is scaled


def doodles(dice: Dice, library: Library, width: float) -> Strokes:
    """One drawing that overflows the scene, or several smaller ones."""
    size = min(max(dice.scale(60, 420), width * dice.between(9, 20)), 700)
    strokes: Strokes = []
    for _ in range(dice.count(1, max(round(420 / size), 2))):
        angle, at = dice.rng.normal(0, 0.4), CENTRE + dice.rng.normal(0, 25 if not strokes else 70, 2)
        rounds = dice.pick([0, 2, 2, 3])
        strokes += [turned(rounded(stroke, rounds) * size, angle) + at for stroke in dice.pick(library)]
    return strokes


def crowd(dice: Dice, library: Library, width: float) -> Strokes:
    """A few small drawings, anywhere."""
    strokes = []
    for _ in range(dice.count(1, 4)):
        size, at = max(dice.scale(35, 130), 12 * width), dice.point(-15)
        strokes += [rounded(stroke, 1) * size + at for stroke in dice.pick(library)]
    return strokes


def writing(
    dice: Dice,
    library: Library,
    width: float,
    angle: float,
    heights: tuple[float, float] = (2.6, 11),
    unwritten: float = 0,
) -> Strokes:
    """Rows of joined or separate letters, which mostly lean to the right.

    `heights` is in line widths, and at least the `unwritten` share of the words is left out.
    """
    height = max(width * dice.scale(*heights), 2.8)  # of a small letter
    slant = dice.between(-0.15, 0.3) if dice.chance(0.35) else dice.between(0.3, 1.0)
    joined, pitch = dice.chance(0.68 if height > 3 * width else 0.35), height * dice.between(2.4, 5)
    gaps = max(dice.pick([0, 0, 0.15, 0.6]), unwritten)
    strokes = []
    for y in np.arange(-SIDE / 2 + dice.between(0, min(pitch, SIDE / 2)), SIDE / 2 + height, pitch):
        x = -SIDE / 2 - dice.between(0, 3 * height)
        while x < SIDE / 2:
            word = _joined_word(dice) if joined else _separate_letters(dice, library)
            if not dice.chance(gaps):
                strokes += [stroke @ [[height, 0], [-slant * height, height]] + (x, y) for stroke in word]
            x += height * (max(stroke[:, 0].max() for stroke in word) + dice.between(0.6, 2))
    return [turned(stroke, angle) + CENTRE for stroke in strokes]


def diagram(dice: Dice, width: float, angle: float) -> Strokes:
    """Ruled lines, boxes, rings, dashes and hatching: straight, and yet ink."""
    strokes = []
    for _ in range(dice.count(1, 5)):
        half = np.array([dice.scale(8, 150), dice.scale(8, 150)]) + 2 * width
        kind = dice.pick(["line", "box", "box", "ring", "dashes", "hatching"])
        if kind == "line":
            parts = [turned(np.array([[-2.0, 0], [2, 0]]) * half, dice.pick([0, np.pi / 2, dice.angle()]))]
        elif kind == "box":
            parts = [SQUARE * half]
        elif kind == "ring":
            parts = [ring(48) * half]
        elif kind == "dashes":
            pitch, share = 3 * width + dice.scale(3, 20), dice.pick([0.01, 0.3, 0.45])
            parts = [np.array([[x, 0], [x + share * pitch, 0]]) for x in np.arange(-half[0], half[0], pitch)]
        else:
            half, slope = np.minimum(half, 45), dice.angle()
            rows = np.arange(-half[1], half[1], width * dice.between(2, 4) + 2)
            ends = np.array([[-half[0], 0], [half[0], 0]])
            parts = [turned(ends * dice.between(0.7, 1) + (0, y + dice.between(0, 1)), slope) for y in rows]
        at = dice.point()
        strokes += [turned(part, angle) + at for part in parts]
    return strokes


def ruled(dice: Dice, width: float, angle: float) -> Strokes:
    """Long lines along and across `angle`: a few anywhere, or a table, which is less even than print."""
    strokes = []
    table, half = dice.chance(0.15), dice.rng.uniform(40, 130, 2)
    for way in [0, 1] if table else dice.pick([[0], [0], [1], [0, 1]]):
        rows = dice.rng.uniform(-100, 100, dice.count(1, 2))
        if table:
            rows = np.linspace(-half[way], half[way], min(dice.count(2, 6), 2 + int(half[way] / 4 / width)))
            rows[1:-1] += dice.rng.normal(0, 0.2 * (rows[1] - rows[0]), len(rows) - 2)
        for y in rows:
            reaches = (
                half[1 - way] + dice.rng.normal(0, 3, 2) if table else [dice.scale(50, 500) for _ in "<>"]
            )
            line = np.linspace((-reaches[0], y), (reaches[1], y), 6)
            line[:, 1] += dice.rng.normal(0, dice.pick([0, 0.5, 1.2]), len(line))  # with a ruler, or freehand
            strokes.append(
                turned(rounded(line, 2), angle + way * np.pi / 2 + dice.rng.normal(0, 0.012)) + CENTRE
            )
    return strokes


def parallels(dice: Dice, width: float, angle: float, reach: float) -> Strokes:
    """Evenly spaced lines or squares, as a stave or a puzzle has, within `reach` of their middle."""
    pitch, at = 3 * width + dice.scale(6, 70), dice.point(-40)
    half = np.maximum(np.rint(dice.rng.uniform(0.3, 1, 2) * reach / pitch), 1) * pitch
    lines = [np.array([(-half[0], y), (half[0], y)]) for y in np.arange(-half[1], half[1] + 1, pitch)]
    if dice.chance(0.4):
        lines += [np.array([(x, -half[1]), (x, half[1])]) for x in np.arange(-half[0], half[0] + 1, pitch)]
    return [turned(line, angle) + at for line in lines]


def blob(dice: Dice, radius: float) -> Points:
    """An outline around the origin: round, lumpy, cornered or spiky."""
    corners = dice.count(3, 14)
    outline = ring(corners + 1)[:-1] * np.exp(dice.rng.normal(0, dice.scale(0.03, 0.5), (corners, 1)))
    outline = rounded(np.vstack([outline, outline[:2]]), dice.pick([0, 3, 3]))
    return turned(outline * (radius, radius * dice.between(0.35, 1)), dice.angle())


def printed(dice: Dice, height: float, bold: bool, angle: float) -> Plane:
    """Rows of type, `height` px to the em."""
    page = _type_page(dice.pick([1, 2, 3]) if bold else 0)
    zoom = height / TYPE_SIZE
    while zoom < 0.2:  # or the letters would alias
        page, zoom = np.asarray(cv2.pyrDown(page)), 2 * zoom
    shear = np.array([[dice.between(0.8, 1.2), dice.pick([0, 0, 0, -0.25])], [0, 1]])
    linear = 2 * zoom * turned(shear.T, angle).T
    matrix = np.column_stack([linear, -linear @ dice.rng.uniform(0, len(page), 2)])
    fine = cv2.warpAffine(page, matrix, (2 * SIDE, 2 * SIDE), borderMode=cv2.BORDER_WRAP)
    return np.asarray(cv2.resize(fine, (SIDE, SIDE), interpolation=cv2.INTER_AREA) / np.float32(255))


def code(dice: Dice) -> Plane:
    """Square modules, as a QR code has."""
    module, count = dice.scale(4, 20), dice.count(6, 18)
    square, angle, at = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]), dice.tilt(), dice.point(-50)
    cells = np.argwhere(dice.rng.random((count, count)) < 0.5) - count / 2
    return filled([turned((cell + square) * module, angle) + at for cell in cells])


def ring(points: int) -> Points:
    angles = np.linspace(0, 2 * np.pi, points)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def rounded(stroke: Points, rounds: int) -> Points:
    """Chaikin's corner cutting."""
    for _ in range(rounds if 2 < len(stroke) < 60 else 0):
        finer = np.empty((2 * len(stroke), 2))
        finer[0], finer[-1] = stroke[0], stroke[-1]
        finer[1:-1:2] = 0.75 * stroke[:-1] + 0.25 * stroke[1:]
        finer[2:-1:2] = 0.25 * stroke[:-1] + 0.75 * stroke[1:]
        stroke = finer
    return stroke


def _joined_word(dice: Dice) -> Strokes:
    """Hollerbach's model of handwriting: a swing up and down, a swing across, and a steady drift."""
    swings = dice.count(2, 9)
    turns = np.zeros(2 * swings + 1)
    turns[1::2] = -dice.rng.choice([0.8, 1, 1, 1, 1.1, 2, 2.6], swings)
    turns[2::2] = dice.rng.choice([0, 0, 0, 0, 0, -0.4, 0.1, 1.5], swings)
    knots = np.arange(len(turns))
    time = np.linspace(0, knots[-1], 7 * knots[-1] + 1)
    eased = np.floor(time) + (1 - np.cos(np.pi * (time % 1))) / 2
    loops = np.interp(time, knots, dice.rng.normal(0.12, 0.3, len(knots)))
    x = time * dice.between(0.33, 0.6) + loops * np.sin(np.pi * time)
    word = [np.column_stack([x - x.min(), np.interp(eased, knots, turns)])]
    for _ in range(dice.count(0, 2)):  # the dot of an i, a full stop, or the bar of a t
        at = np.array([dice.between(0, x.max()), -1.7]) if dice.chance(0.8) else np.array([x.max() + 0.6, 0])
        word.append(at + np.array([[0, 0], [dice.pick([0.03, 0.03, 0.15, 1.2]), -0.04]]))
    return word


def _separate_letters(dice: Dice, library: Library) -> Strokes:
    word, x = [], 0.0
    for _ in range(dice.count(1, 6)):
        if dice.chance(0.4):
            word += [np.add(stroke, (x + 0.5, -0.5)) for stroke in _round_letter(dice)]
            x += dice.between(1.1, 1.5)
            continue
        size = dice.pick([1.3, 1.5, 2.2])
        letter = min((dice.pick(library) for _ in range(4)), key=lambda strokes: sum(map(len, strokes)))
        word += [rounded(stroke, 1) * (0.8 * size, size) + (x + size / 2, -size / 2) for stroke in letter]
        x += size
    marks = dice.pick(STOPS)
    return word + [np.array([[x + 0.3, y]]) for y in marks]


def _round_letter(dice: Dice) -> Strokes:
    """An o, a c, an e, an a or a d, in a unit square. In cramped writing it is all but a blot."""
    bowl = ring(20)[: dice.count(15, 20)] * (dice.between(0.3, 0.5), -dice.between(0.35, 0.5))
    bar, stem = np.array([-bowl[0], bowl[0]]), bowl[0] + [(0, -dice.pick([0.4, 1.3])), (0.1, 0.5)]
    return [bowl, *dice.pick([[], [bar], [bar], [stem], [stem]])]


@functools.cache
def _type_page(weight: int) -> np.typing.NDArray[np.uint8]:
    rng = np.random.default_rng(weight)
    page = Image.new("L", (24 * TYPE_SIZE,) * 2)
    letters = list(3 * string.ascii_lowercase + string.ascii_uppercase + string.digits + 20 * " " + ".,!?")
    for row in range(16):
        text = (" " * (weight > 1)).join(rng.choice(letters, 50))
        font = ImageFont.load_default(TYPE_SIZE)
        ImageDraw.Draw(page).text((0, 1.5 * TYPE_SIZE * row), text, 255, font, stroke_width=weight)
    return np.asarray(page)
