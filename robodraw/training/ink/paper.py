"""Paper and all that is on it but is not ink: grain, stains, rules, creases and the back's writing."""

from dataclasses import replace

import numpy as np

from robodraw.training.ink import figures
from robodraw.training.ink.artwork import DARKEST_RULE, Front
from robodraw.training.ink.dice import SIDE, Colour, Dice, Plane, blank, coloured, spread, step
from robodraw.training.ink.figures import Library
from robodraw.training.ink.pens import BLACK, BLUE, GREEN, RED, SEPIA, SKY, THINNEST_LABEL, Tool, draw
from robodraw.vision import filters

# Densities in red, green and blue.
WHITE, CREAM, AGED, BROWN = (0.05, 0.05, 0.05), (0.05, 0.09, 0.22), (0.14, 0.28, 0.55), (0.3, 0.55, 0.95)
LEGAL_PAD, RUST = (0.04, 0.06, 0.45), (0.55, 1, 1.6)


def paper_colour(dice: Dice, aged: bool) -> Colour:
    if not aged and dice.chance(0.5):
        return dice.near(WHITE, 0.3)
    if dice.chance(0.06):
        return dice.rng.uniform(0.03, 0.9, 3).astype(np.float32)
    return dice.near(dice.pick([*[WHITE] * 6, CREAM, CREAM, AGED, AGED, BROWN, LEGAL_PAD]), 0.15)


def flaws(dice: Dice, front: Front, library: Library, worn: bool, ruled: bool) -> Plane:
    """Their density. Most are in proportion to the ink, so that a person could still tell it from them."""
    strength = min(front.tool.strength * min(front.tool.width / 2, 1), 1.6)
    wear = 1 if worn else 0.1 if front.tint.any() else 0.3
    grey = _grain(dice) * min(strength * dice.scale(0.012, 0.13 if worn else 0.09), 0.12)
    if dice.chance(0.25):
        grey += _creases(dice) * min(dice.scale(0.1, 0.9), 1.2 * strength)
    density = spread(grey)
    if dice.chance(0.4 * wear):
        density += coloured(_stains(dice), _dirt(dice) * min(dice.scale(0.08, 0.9), 0.8 * strength))
    if dice.chance(0.4 * wear):
        density += coloured(_specks(dice, front.tool), _dirt(dice) * strength * dice.scale(0.15, 0.8))
    if ruled:
        density += _ruling(dice, front, strength)
    if dice.chance(0.7 * max(wear, 0.8 * ruled)):  # a notebook's paper is thin
        hue = front.tool.density / front.tool.strength if dice.chance(0.6) else _dirt(dice)
        # Through thin paper it is as sharp as the front, and so is pencil that was rubbed out or inked over.
        sharp = dice.chance(0.45) and not front.tint.any()
        share = dice.scale(0.06, 0.24) if sharp else dice.between(0.08, 0.55)
        density += coloured(_show_through(dice, front, library, sharp), hue * strength * share)
    return density


def _dirt(dice: Dice) -> Colour:
    return dice.near(dice.pick([BLACK, SEPIA, RUST]), 0.08)


def _grain(dice: Dice) -> Plane:
    grain = dice.noise(dice.scale(0.8, 2.5)) + dice.between(0, 0.8) * dice.clouds(dice.scale(6, 50))
    if dice.chance(0.3):  # laid lines, fibres, or a scanner's streaks
        grain += dice.between(0.3, 1) * dice.noise(dice.scale(1, 4), dice.scale(3, 60), dice.tilt())
    if dice.chance(0.25):
        grain *= np.exp(0.45 * dice.noise(70))
    return grain


def _stains(dice: Dice) -> Plane:
    """Foxing, smears, and water marks with their darker rims."""
    size = dice.scale(7, 110)
    depth = dice.clouds(size, dice.between(0.15, 0.6)) - dice.between(0.2, 1.2) - 8 / size
    softness = dice.scale(0.04, 1.5) + 2 / size
    stain = step(depth, softness)
    if size > 25 and dice.chance(0.5):
        stain *= 0.6 + 0.5 * np.exp(-np.abs(depth) * dice.between(2, 8))
    return np.asarray(
        stain * np.clip(1 + dice.scale(0.03, 0.5) * dice.noise(dice.scale(1, 4)), 0, 2), np.float32
    )


def _specks(dice: Dice, tool: Tool) -> Plane:
    """Dust, toner and flecks in the pulp: smaller than a dot of the pen, and often in swarms."""
    size = dice.between(0.8, max(min(tool.width / 2.5, 2.5), 1))
    swarm = dice.between(0, 0.7) * dice.noise(dice.scale(15, 80))
    return step(dice.noise(size) + swarm - dice.between(2.3, 3.8), 0.8)


def _creases(dice: Dice) -> Plane:
    """A fold has a lit side and a shaded one, which fade away from it."""
    shade = blank()
    for _ in range(dice.pick([1, 1, 1, 2, 4])):
        across = dice.ramp(dice.pick([dice.tilt(), dice.tilt() + np.pi / 2, dice.angle()]))
        across += dice.scale(0.2, 4) * dice.clouds(70, 0.3)
        side = step(across, dice.scale(1, 6))
        slope = np.exp(-np.abs(across) / dice.scale(3, 50)) * (side * 1.3 - dice.between(0.1, 0.6))
        valley = np.exp(-np.square(across / dice.scale(0.8, 5))) * dice.between(-0.3, 0.5)
        shade += (slope + valley) * np.clip(0.7 + 0.4 * dice.noise(80), 0, 1.3)
    return shade


def _ruling(dice: Dice, front: Front, strength: float) -> Plane:
    """Lined, squared or dotted paper. Coloured rules may be as dark as the writing; grey ones are paler."""
    kind = dice.pick(["lined"] * 4 + ["squared"] * 4 + ["dotted"])
    widest = 40 if not front.ink.any() else 130 if kind == "lined" else 90  # a line by itself is ink
    pitch = max(dice.scale(6, widest), 3 * front.tool.width)
    width = min(dice.scale(0.8, 5), max(pitch / 8, 0.8), 1.5 * front.tool.width)
    angle = front.angle + dice.rng.normal(0, 0.03)
    # A rule far finer than the pen is no stroke of it, however dark.
    strength *= min(max(front.tool.width / width / 3, 1), 1.5)
    bow, perspective = dice.scale(0.03, 3) * dice.noise(250), dice.rng.normal(0, 0.04)

    origin = dice.point()

    def count(turn: float, apart: float) -> Plane:
        """Of rules, from the origin."""
        across = (dice.ramp(angle + turn, origin) + bow) / apart
        return np.asarray(across * (1 + perspective * dice.ramp(turn + angle, origin) / SIDE), np.float32)

    def lines(turn: float, apart: float) -> Plane:
        across = count(turn, apart)
        return step(width / 2 - np.abs(across - np.rint(across)) * apart)

    rules = lines(0, pitch)
    if kind != "lined":
        rules = (np.maximum if kind == "squared" else np.minimum)(rules, lines(np.pi / 2, pitch))
    if kind == "squared" and pitch < 20 and dice.chance(0.4):
        rules = rules * 0.6 + 0.5 * np.maximum(lines(0, 5 * pitch), lines(np.pi / 2, 5 * pitch))
    if dice.chance(0.2):  # those on the back
        rules += dice.between(0.1, 0.4) * filters.blur(
            np.roll(rules, dice.count(2, round(pitch)), (0, 1)), 0.8
        )
    if dice.chance(0.12):  # the head of the page has none
        rules *= step(count(dice.pick([0, np.pi]), pitch) * pitch + width)
    for _ in range(dice.pick([0, 1, 1, 2, 3] if kind == "squared" else [0, 0, 1]) * front.ink.any()):
        cells = dice.rng.integers(-round(100 / pitch), round(100 / pitch) + 1, 2)
        sides = [np.abs(count(turn, pitch) - cell) for turn, cell in zip((0, np.pi / 2), cells, strict=True)]
        _add_box(dice, front, [pitch * (side - dice.count(0, round(150 / pitch) + 1)) for side in sides])
    for size in (dice.scale(1, 3), dice.scale(4, 80)):  # the printer's screen, and uneven inking
        rules *= np.clip(1 + dice.scale(0.02, 0.4) * dice.noise(size), 0, 2)
    hue = dice.near(dice.pick([BLACK, BLACK, BLACK, BLUE, BLUE, SKY, SKY, GREEN, RED]), 0.12)
    like_the_ink = np.abs(hue / hue.sum() - front.tool.density / front.tool.density.sum()).sum() < 0.2
    # Where several rules are in view, their even spacing gives them away.
    darkest = (0.7 if like_the_ink else 1.25) * (1 if pitch < SIDE / 5 else 0.6)
    darkness = min(strength * dice.between(0.1, darkest), DARKEST_RULE)
    density = coloured(rules, hue * darkness)
    if dice.chance(0.25):  # the margin
        margin = lines(np.pi / 2, 2 * SIDE)
        for _ in range(dice.pick([0, 0, 0, 1, 2])):
            margin = np.maximum(margin, np.roll(margin, round(3 * width), (0, 1)))
        density += coloured(margin, dice.near(RED, 0.15) * min(darkness * dice.between(0.7, 1.6), strength))
    return density


def _add_box(dice: Dice, front: Front, outside: list[Plane]) -> None:
    """A box or a line drawn on the rules, which is ink. `outside` is the distance from each two sides."""
    off = np.abs(np.maximum(*outside) + dice.scale(0.2, 3) * dice.noise(120))
    front.ink = np.maximum(front.ink, step(max(front.tool.width / 2, THINNEST_LABEL) - off))
    pressure = np.exp(front.tool.fade * dice.noise(40)) * (1 + 0.5 * front.tool.grain * dice.noise(1))
    pressure *= min(dice.between(0.6, 1.3), 1)
    front.density += coloured(step(max(front.tool.width, 1) / 2 - off) * pressure, front.tool.density)


def _show_through(dice: Dice, front: Front, library: Library, sharp: bool) -> Plane:
    """The same hand from behind: mirrored, and blurred and mottled by the paper."""
    tool = replace(
        front.tool, width=front.tool.width * (1 if sharp else dice.scale(0.9, 2)), passes=1, pooling=0
    )
    if dice.chance(0.12):
        back = figures.printed(dice, dice.scale(12, 50), False, -front.angle)
    elif dice.chance(0.15):
        back = draw(dice, figures.diagram(dice, tool.width, -front.angle), tool).amount
    elif dice.chance(0.2):
        back = draw(dice, figures.doodles(dice, library, tool.width), tool).amount
    else:
        angle = -front.angle + (np.pi / 2 if dice.chance(0.2) else 0)
        back = draw(dice, figures.writing(dice, library, front.tool.width, angle), tool).amount
    blur = dice.between(0.3, 0.7) if sharp else 0.6 + tool.width * dice.scale(0.06, 0.6)
    back = filters.blur(np.ascontiguousarray(back[:, ::-1]), blur)
    mottle = dice.scale(0.05, 0.4) * dice.noise(dice.scale(1, 4)) + dice.between(0, 0.35) * dice.noise(20)
    return np.asarray(back * np.clip(1 + mottle, 0, 1.6), np.float32)
