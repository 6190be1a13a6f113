"""A whole generated scene as a camera or a scanner would deliver it, with what is true of each pixel."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from robodraw.training.ink import artwork, compositions, paper, ruling, snapshots, world
from robodraw.training.ink.dice import SIDE, Dice, Plane, X, Y, blank, coloured, mixed, spread, step
from robodraw.training.ink.figures import Library
from robodraw.training.ink.pens import LUMA
from robodraw.training.ink.things import WOOD
from robodraw.vision import filters
from robodraw.vision.files import Pixels
from robodraw.vision.network import contrast_of

SHARES = {
    "writing": 0.21,
    "notes": 0.13,
    "drawing": 0.18,
    "snapshot": 0.14,
    "colouring": 0.08,
    "picture": 0.12,
    "comic": 0.03,
    "print": 0.08,
    "chalk": 0.03,
}
HAIRLINE_SLACK = 0.7  # px on each side of a label
PALE_DESK = 0.75  # of the brightness of the sheet
FINE_PEN = 5  # px; a broader one is seldom used in an exercise book
COLOURED = ("snapshot", "colouring", "picture", "comic")


@dataclass(frozen=True)
class PageScene:
    kind: str
    pixels: Pixels
    contrast: float  # of the whole page, of which this may be only a part
    ink: Plane
    skipped: Plane  # where only the eye completes a line
    ground: Plane  # a channel for each Ground, which add up to 1

    def varied(self, dice: Dice) -> "PageScene":
        """Turned, and perhaps enlarged as a blurred photo is. Mirrored writing would be show-through."""
        side = round(SIDE / dice.scale(1.15, 2.6)) if dice.chance(0.4) else SIDE
        top, left = dice.count(0, SIDE - side), dice.count(0, SIDE - side)
        turns = dice.pick([1, 2, 2, 3])
        parts = {
            name: np.rot90(getattr(self, name)[top : top + side, left : left + side], turns).copy()
            for name in ("pixels", "ink", "skipped", "ground")
        }
        parts = {name: filters.resize(part, (SIDE, SIDE)) for name, part in parts.items()}
        if side < SIDE:  # a hairline's label was widened to hold together, and need not grow with it
            parts["ink"] = step(filters.depth(parts["ink"] >= 0.5) - 0.5 - HAIRLINE_SLACK * (SIDE / side - 1))
        return replace(self, **parts)


def generate(rng: np.random.Generator, library: Library) -> PageScene:
    return page(Dice(rng), library, str(rng.choice(list(SHARES), p=list(SHARES.values()))))


def page(dice: Dice, library: Library, kind: str, whole: bool = False) -> PageScene:
    """A `whole` picture, unlike a part of one, mostly has fine lines and clean, pale paper.

    Its desk is tidy: among clutter, a sheet is found first and then judged alone.
    """
    close = kind == "snapshot"
    far = not close and dice.chance(0.06 if whole else 0.24)
    small = far or dice.chance(1 if whole else 0.5 * (kind in COLOURED))
    zoom = dice.between(0.22, 0.6) if small else 1
    plain = kind == "drawing" and not whole and dice.chance(0.35)
    if kind == "notes":
        front = artwork.notebook_page(dice, library)
    elif close:
        front = snapshots.snapshot_page(dice, library)
    elif plain:
        front = artwork.plain_page(dice, zoom)
    elif kind in ("drawing", "print") and dice.chance(0.16):
        front = artwork.outlined_page(dice, library, zoom)
    elif kind == "colouring" and dice.chance(0.2):
        front = artwork.patched_page(dice, zoom)
    elif (far or whole) and kind in ("writing", "print") and dice.chance(0.35):
        front = artwork.distant_page(dice)
    elif kind == "writing" or (kind == "chalk" and dice.chance(0.4)):
        front = artwork.written_page(dice, library, zoom)
    elif kind in ("picture", "comic"):
        front = compositions.composed_page(dice, library, zoom, comic=kind == "comic")
    elif kind == "print":
        front = artwork.printed_page(dice, library, zoom)
    else:
        front = artwork.drawn_page(dice, library, zoom, in_colour=kind == "colouring")
    ruled = dice.chance(0.18 if plain or front.solid.any() else 0.3 if front.tint.any() else 0.5)
    ruled |= kind == "notes" and dice.chance(0.85)
    ruled &= not close
    if (
        kind != "comic"
        and not close
        and dice.chance((0.4 if ruled else 0.25) * (0.5 if kind in (*COLOURED, "notes") else 1))
    ):
        artwork.add_ruled_lines(dice, front)
    if kind in ("picture", "colouring") and dice.chance(0.4):
        artwork.add_pale_lines(dice, front, library)
    if dice.chance(0.1 if kind == "notes" or close else 0.35):
        artwork.add_dots(dice, front)
    edge = (
        world.sheet(dice, whole=(far or close) and dice.chance(0.7 + whole))
        if dice.chance(0.75 if far else 0.18)
        else None
    )
    if whole and edge is not None:  # people fill the frame with the sheet
        edge += max(-float(np.percentile(edge, 45 if far else 22)), 0)
    firmest = float((front.density @ LUMA)[::3, ::3].max())
    partial = dice.chance({"writing": 0.35, "drawing": 0.2 * (not whole)}.get(kind, 0))
    if partial:  # the writing ends here, but the page's flaws go on
        front.keep(step(dice.ramp(front.angle + dice.pick([0, np.pi / 2, np.pi])) - dice.between(0, 110), 1))
    elif dice.chance(0.06 * (not close)):  # a blank page, whose grain or ruling is the firmest thing on it
        front.keep(blank())
        front.tool = replace(front.tool, density=front.tool.density * dice.between(0.2, 1))
    bound = edge is not None and dice.chance(0.4 if ruled else 0.15)
    unbounded = edge is None
    wire, bound_strip = blank() + SIDE, blank()
    if not bound and dice.chance(
        (0.5 if ruled else 0.15 * (kind == "writing" or close))
        / (1 + unbounded * (not small) * (kind != "notes"))
    ):
        punched, wire, bound_strip = world.holes(dice, edge, small, ruled)
        edge = punched if edge is None else np.minimum(edge, punched)
    if edge is not None:
        front.keep(step(edge - dice.between(0, 12)) * (1 - bound_strip))

    colour = np.exp(-paper.paper_colour(dice, aged=kind == "writing"))
    if (whole or kind in (*COLOURED, "notes")) and dice.chance(
        0.6 if kind == "writing" else 0.85 + 0.12 * whole
    ):
        colour = colour**0.3
    flaws = paper.flaws(dice, front, library, worn=kind == "writing" and dice.chance(0.75), ruled=ruled)
    if close:  # on a fresh sheet, or in an exercise book
        flaws *= dice.scale(0.1, 0.8)
        if dice.chance(0.7 if front.tool.width < FINE_PEN else 0.12):
            flaws += ruling.exercise_book(dice, front)
    if whole:  # from afar, grain and noise have averaged out
        flaws = filters.blur(flaws, 0.8) * dice.between(0.15, 0.8)
    if kind == "chalk":
        board = dice.near(dice.pick([(1, 1, 1), (0.7, 1.1, 0.9), (0.5, 0.8, 1.6)]), 0.1) * dice.scale(
            0.04, 0.33
        )
        chalk = 1 - np.exp(-(front.density + 0.5 * flaws)[..., ::-1] * max(1, 0.7 / front.tool.strength))
        picture = board + (0.95 - board) * chalk
    else:
        black = dice.scale(0.01, 0.2)  # no ink takes all of the light
        picture = (black + (1 - black) * np.exp(-front.density - flaws)) * colour
    front.tint = front.tint * (1 - front.solid)
    surround = blank()
    if edge is not None:
        desk = world.behind_holes(dice, colour) if unbounded else world.desk(dice, colour, tidy=whole)
        picture, surround = _laid_on(
            dice, picture, edge, world.binding(dice, desk, edge, colour) if bound else desk
        )
    if wire.min() < 0:
        picture, surround = _under(dice, picture, surround, *world.wire(dice, wire))
    if dice.chance(0.04 if unbounded else 0.2):
        picture, surround = _under(dice, picture, surround, *world.arm(dice))
    surround = np.maximum(surround, bound_strip)
    front.keep(1 - surround)
    whitened = dice.chance(0.1 if close else 0.35 if whole or kind in COLOURED else 0.25)  # by a scanner
    whitened |= whole and dice.chance(1.5 * float(front.tint.mean()))  # a finished picture is well lit
    if whitened and kind != "chalk" and (unbounded or dice.chance(0.3 * (not whole))):
        picture = picture / colour * (1 + dice.between(0.01, 0.15) * min(front.tool.strength, 1))
    else:
        picture = lit(dice, picture, whole)
    strength, width = (0.15, 0.5) if whole else (min(front.tool.strength, 1), front.tool.width)
    strength *= 0.5 if kind in (*COLOURED, "notes") else 1
    pixels = captured(dice, picture, strength, width)

    contrast = contrast_of(pixels)
    if partial:
        contrast = max(contrast, min(firmest * dice.between(0.4, 0.8), 1.8))
    elif kind == "notes":  # there is writing elsewhere
        contrast = max(contrast, front.tool.strength * min(width / 3, 1) * dice.between(0.3, 0.7))
    # Elsewhere on the page there may be firmer marks than these, or mostly bare paper.
    firmer = dice.chance(0.15) and not partial and kind != "notes"
    contrast *= dice.scale(1, 2 + (kind in COLOURED)) if firmer else dice.scale(0.7, 1.3)
    bare = np.clip(1 - front.solid - front.tint - surround, 0, 1)
    return PageScene(
        kind, pixels, contrast, front.ink, front.skipped, np.dstack([bare, front.solid, front.tint, surround])
    )


def _laid_on(dice: Dice, picture: Plane, edge: Plane, desk: Plane) -> tuple[Plane, Plane]:
    """With the desk around the sheet; and where that is."""
    lift = np.clip(dice.between(0.1, 0.6) + 0.3 * dice.noise(110), 0.05, 0.9)  # a curled edge casts more
    lift *= dice.chance(0.8)  # a flat one casts none
    if float(desk.mean()) > PALE_DESK * float(picture.mean()):  # a darker shadow there would be a drawn line
        lift = lift * 0.5
    cast = np.roll(edge, dice.rng.integers(-4, 5, 2) * dice.chance(0.5), (0, 1))  # by a lamp at one side
    shadow = 1 - lift * np.exp(np.minimum(cast, 0) / dice.scale(0.8, 9))
    return mixed(picture, desk * spread(shadow), step(-edge)), step(-edge)


def _under(dice: Dice, picture: Plane, surround: Plane, cover: Plane, look: Plane) -> tuple[Plane, Plane]:
    """With something over the page, and its shadow; and where that or the desk is."""
    cast = np.roll(filters.blur(cover, dice.between(2, 6)), dice.rng.integers(-9, 9, 2), (0, 1))
    return mixed(picture * spread(1 - dice.between(0, 0.5) * cast), look, cover), np.maximum(surround, cover)


def lit(dice: Dice, picture: Plane, balanced: bool) -> Plane:
    """A camera that sees the whole page has `balanced` its white, but for the warmth of the lamp."""
    if dice.chance(0.3):  # a scanner
        return picture * dice.between(0.8, 1.05)
    lamp = dice.near((1, 1, 1), dice.scale(0.03, 0.16))
    if balanced:
        lamp = lamp**0.3 * dice.near(WOOD, 0.03) ** (dice.pick([-0.2, 0.2, 0.6]) * dice.between(0, 1))
    light = coloured(np.exp(dice.scale(0.02, 0.2) * dice.noise(dice.scale(90, 400))), lamp)
    if dice.chance(0.15):  # a flash, or a lamp close by
        light *= spread(np.exp(-dice.between(0.2, 1) * ((X / SIDE - 0.5) ** 2 + (Y / SIDE - 0.5) ** 2) * 2))
    if dice.chance(0.35):  # the shadow of a phone, a hand or a gantry
        across = dice.ramp(dice.angle()) + dice.scale(2, 40) * dice.noise(dice.scale(50, 150))
        if dice.chance(0.3):
            across = dice.between(12, 50) - np.abs(across)
        shadow = filters.blur(step(across, dice.scale(3, 50)), 1.5)
        light *= np.exp(-coloured(shadow, dice.near((1, 1, 1), 0.1) * dice.scale(0.1, 0.9)))
    return picture * light * dice.between(0.42, 1.05)


def captured(dice: Dice, picture: Plane, strength: float, width: float) -> Pixels:
    """Through a lens, a sensor, a phone's processing and JPEG; gently where the lines are faint or thin."""
    picture = np.asarray(picture, np.float32)
    if dice.chance(0.8):
        picture = filters.blur(picture, dice.between(0.35, min(0.5 + width / 4, 1.8)))
    grain = dice.scale(0.002, 0.035) * strength
    picture += spread(dice.noise(dice.between(0.7, 1.6)) * grain * dice.chance(0.85))
    if width > 1.5 and dice.chance(0.15):  # a dim room
        picture += spread(
            dice.noise(dice.between(0.7, 1.3)) * float(picture.mean()) * strength * dice.between(0.05, 0.2)
        )
    if strength > 0.15 and dice.chance(0.08):  # salt and pepper
        picture *= spread(1 - step(dice.noise(1) - dice.between(1.9, 3.3), 0.1) * dice.pick([1, 1, 0.6, 0.3]))
    if dice.chance(0.3):
        picture += coloured(dice.noise(dice.scale(1, 5)), dice.rng.normal(0, grain, 3).astype(np.float32))
    if dice.chance(0.35):  # sharpened, which leaves a light halo
        picture += dice.between(0.3, 1.5) * (picture - filters.blur(picture, dice.scale(0.8, 4)))
    if dice.chance(0.15):  # the colours turned up
        picture += (picture - spread(picture @ LUMA)) * dice.between(0.3, 1.3)
    if dice.chance(0.15):  # the contrast turned up
        picture += (picture - float(np.median(picture[::8, ::8]))) * dice.between(0.2, 0.8)
    if dice.chance(0.2):  # the shadows deepened, and with them the paper's grain and tint
        white = float(np.percentile(picture[::8, ::8], 95)) + 0.01
        picture[:] = white * (np.maximum(picture, 0) / white) ** dice.between(1.2, 2.2)
    pixels = np.asarray(cv2.convertScaleAbs(np.maximum(picture, 0), alpha=255), np.uint8)
    if dice.chance(0.12):
        pixels = filters.rgb(filters.grey(pixels))
    if dice.chance(0.7):
        quality = [cv2.IMWRITE_JPEG_QUALITY, dice.count(30 if strength > 0.5 else 60, 95)]
        stored = cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), quality)[1]
        pixels = np.asarray(cv2.imdecode(stored, cv2.IMREAD_COLOR), np.uint8)[..., ::-1].copy()
    return pixels
