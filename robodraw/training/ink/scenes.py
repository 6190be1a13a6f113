"""A whole generated scene as a camera or a scanner would deliver it, with what is true of each pixel."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from robodraw.training.ink import artwork, compositions, fragments, inking, paper, ruling, snapshots, world
from robodraw.training.ink.artwork import Front
from robodraw.training.ink.dice import SIDE, Colour, Dice, Plane, X, Y, blank, coloured, mixed, spread, step
from robodraw.training.ink.figures import Library
from robodraw.training.ink.pens import LUMA
from robodraw.training.ink.things import WOOD
from robodraw.vision import filters
from robodraw.vision.files import Pixels
from robodraw.vision.network import contrast_of

HAIRLINE_SLACK = 0.7  # px on each side of a label
FINE_PEN = 5  # px; a broader one is seldom used in an exercise book


class Odds(NamedTuple):
    """How often a kind of page is made, and how often it has each thing."""

    share: float
    far: float = 0.24  # seen from so far that the sheet's edges may be in view
    small: float = 0  # drawn small, though seen from close by
    ruled: float = 0.5
    ruled_lines: float = 0.3  # drawn along the rules, or with a ruler
    pale_lines: float = 0
    dots: float = 0.35
    partial: float = 0  # the marks end, but the page's flaws go on
    blank: float = 0.06  # its grain or ruling is then the firmest thing on it
    edge: float = 0.18  # the sheet's, seen from close by
    holes: float = 0  # in unruled paper
    clean: float = 0  # paper that is nearly white
    fresh: float = 0  # paper with hardly a flaw
    whitened: float = 0.25  # by a scanner
    firmer: float = 0.15  # marks elsewhere on the page,
    firmest: float = 2  # by up to this factor
    noise: float = 1  # of the camera, in proportion to the main pen


_COLOURED = Odds(0, small=0.5, ruled=0.3, ruled_lines=0.15, clean=0.85, whitened=0.35, firmest=3, noise=0.5)
_FILLING_THE_FRAME = _COLOURED._replace(far=0, small=0, ruled=0, ruled_lines=0, dots=0.1, blank=0, fresh=1)
KINDS = {
    "writing": Odds(0.19, partial=0.4, holes=0.15),
    "notes": Odds(0.09, ruled=0.92, ruled_lines=0.2, dots=0.1, partial=0.3, clean=0.85, firmer=0, noise=0.5),
    "pad": _FILLING_THE_FRAME._replace(
        share=0.08, ruled_lines=0.25, blank=0.25, edge=0.06, holes=0.1, fresh=0.8, whitened=0.3, firmer=0
    ),
    "drawing": Odds(0.1, pale_lines=0.08, partial=0.2, fresh=0.3),
    "fragment": _FILLING_THE_FRAME._replace(
        share=0.08, ruled=0.55, blank=0.08, edge=0.04, fresh=0.7, whitened=0.1, firmer=0.8
    ),
    "snapshot": _FILLING_THE_FRAME._replace(share=0.11, pale_lines=0.12, edge=0.25, holes=0.15, whitened=0.1),
    "inking": _FILLING_THE_FRAME._replace(share=0.08, ruled=0.15, edge=0.1, fresh=0.7, whitened=0.15),
    "colouring": _COLOURED._replace(share=0.07, pale_lines=0.3),
    "picture": _COLOURED._replace(share=0.09, pale_lines=0.3),
    "comic": _COLOURED._replace(share=0.02, ruled_lines=0),
    "print": Odds(0.05),
    "chalk": Odds(0.04, whitened=0),
}
_AT_THEIR_OWN_SIZE = {
    "notes": artwork.notebook_page,
    "pad": artwork.notebook_page,
    "fragment": fragments.fragment_page,
    "snapshot": snapshots.snapshot_page,
    "inking": inking.inked_page,
}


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


class Outline(NamedTuple):
    """Where the paper ends. The distances are signed, in px."""

    edge: Plane | None  # into the paper, from its sides and its holes
    on_desk: bool  # whether any side is in view
    bound: bool  # whether a notebook shows around it
    wire: Plane  # from its spiral
    strip: Plane  # 1 where the spiral holds it


def generate(rng: np.random.Generator, library: Library) -> PageScene:
    return page(Dice(rng), library, str(rng.choice(list(KINDS), p=[odds.share for odds in KINDS.values()])))


def page(dice: Dice, library: Library, kind: str, whole: bool = False) -> PageScene:
    """A `whole` picture, unlike a part of one, mostly has fine lines and clean, pale paper.

    Its desk is tidy: among clutter, a sheet is found first and then judged alone.
    """
    odds = KINDS[kind]
    if whole:
        odds = odds._replace(far=odds.far / 4, small=1, clean=0.6 if kind == "writing" else 0.97)
    far = dice.chance(odds.far)
    small = far or dice.chance(odds.small)
    front = _front(dice, library, kind, dice.between(0.22, 0.6) if small else 1, whole, far)
    ruled = dice.chance(odds.ruled * (0.4 if front.solid.any() else 1))
    if dice.chance(odds.ruled_lines * (1.3 if ruled else 0.8)):
        artwork.add_ruled_lines(dice, front)
    if dice.chance(odds.pale_lines):
        artwork.add_pale_lines(dice, front, library)
    if dice.chance(odds.dots):
        artwork.add_dots(dice, front)
    firmest = float((front.density @ LUMA)[::3, ::3].max())
    if partial := dice.chance(odds.partial):
        front.keep(step(dice.ramp(front.angle + dice.pick([0, np.pi / 2, np.pi])) - dice.between(0, 110), 1))
    elif dice.chance(odds.blank):
        front.keep(blank())
        front.tool = replace(front.tool, density=front.tool.density * dice.between(0.2, 1))
    outline = _outline(dice, kind, whole, far, small, ruled)
    if outline.edge is not None:
        front.keep(step(outline.edge - dice.between(0, 12)) * (1 - outline.strip))

    colour = np.exp(-paper.paper_colour(dice, aged=kind == "writing"))
    colour **= 0.3 if dice.chance(odds.clean) else 1
    flaws = _flaws(dice, library, kind, front, ruled)
    if whole:  # from afar, grain and noise have averaged out
        flaws = filters.blur(flaws, 0.8) * dice.between(0.15, 0.8)
    black = dice.scale(0.01, 0.2)  # no ink takes all of the light
    picture = (black + (1 - black) * np.exp(-front.density - flaws)) * colour
    if kind == "chalk":
        picture = _on_board(dice, front, flaws)
    picture, surround = _surrounded(dice, picture, colour, outline, whole)
    front.tint = front.tint * (1 - front.solid)
    front.keep(1 - surround)

    whitened = dice.chance(odds.whitened + whole * 1.5 * float(front.tint.mean()))
    if whitened and (not outline.on_desk or dice.chance(0.3 * (not whole))):
        picture = picture / colour * (1 + dice.between(0.01, 0.15) * min(front.tool.strength, 1))
    else:
        picture = lit(dice, picture, whole)
    strength, width = (0.15, 0.5) if whole else (min(front.tool.strength, 1), front.tool.width)
    pixels = captured(dice, picture, strength * odds.noise, width)
    if kind == "chalk" and not whole and dice.chance(0.65):  # as it is read, once it is known for chalk
        pixels = filters.inverted(pixels)

    contrast = contrast_of(pixels)
    if partial:
        contrast = max(contrast, min(firmest * dice.between(0.4, 0.8), 1.8))
    elif kind in ("notes", "pad"):  # there is writing elsewhere
        contrast = max(contrast, front.tool.strength * min(width / 3, 1) * dice.between(0.3, 0.7))
    firmer = dice.chance(odds.firmer) and not partial
    contrast *= dice.scale(1, odds.firmest) if firmer else dice.scale(0.7, 1.3)
    bare = np.clip(1 - front.solid - front.tint - surround, 0, 1)
    ground = np.dstack([bare, front.solid, front.tint, surround])
    return PageScene(kind, pixels, contrast, front.ink, front.skipped, ground)


def _front(dice: Dice, library: Library, kind: str, zoom: float, whole: bool, far: bool) -> Front:
    if kind in _AT_THEIR_OWN_SIZE:
        return _AT_THEIR_OWN_SIZE[kind](dice, library)
    if kind == "chalk" and dice.chance(0.4):
        return inking.inked_page(dice, library)
    if kind in ("picture", "comic"):
        return compositions.composed_page(dice, library, zoom, comic=kind == "comic")
    if kind == "drawing" and not whole and dice.chance(0.25):
        return artwork.plain_page(dice, zoom)
    if kind in ("drawing", "print") and dice.chance(0.16):
        return artwork.outlined_page(dice, library, zoom)
    if kind == "colouring" and dice.chance(0.2):
        return artwork.patched_page(dice, zoom)
    if (far or whole) and kind in ("writing", "print") and dice.chance(0.35):
        return artwork.distant_page(dice)
    if kind == "writing" or (kind == "chalk" and dice.chance(0.4)):
        return artwork.written_page(dice, library, zoom)
    if kind == "print":
        return artwork.printed_page(dice, library, zoom)
    return artwork.drawn_page(dice, library, zoom, in_colour=kind == "colouring")


def _outline(dice: Dice, kind: str, whole: bool, far: bool, small: bool, ruled: bool) -> Outline:
    odds, edge = KINDS[kind], None
    if on_desk := dice.chance(0.75 if far else odds.edge):
        edge = world.sheet(
            dice, whole=(far or kind == "snapshot") and dice.chance((0.7 if far else 0.4) + whole)
        )
        if whole:  # people fill the frame with the sheet
            edge += max(-float(np.percentile(edge, 45 if far else 22)), 0)
    bound = on_desk and dice.chance(0.4 if ruled else 0.15)
    seldom = not (on_desk or small or kind == "notes")  # the middle of a page, from close by
    if bound or not dice.chance((0.5 if ruled else odds.holes) / (1 + seldom)):
        return Outline(edge, on_desk, bound, blank() + SIDE, blank())
    punched, wire, strip = world.holes(dice, edge, small, ruled)
    return Outline(punched if edge is None else np.minimum(edge, punched), on_desk, False, wire, strip)


def _flaws(dice: Dice, library: Library, kind: str, front: Front, ruled: bool) -> Plane:
    worn, fresh = kind == "writing" and dice.chance(0.75), dice.chance(KINDS[kind].fresh)
    flaws = paper.flaws(dice, front, library, worn, ruled, dice.scale(0.1, 0.8) if fresh else 1)
    if kind == "snapshot" and dice.chance(0.7 if front.tool.width < FINE_PEN else 0.12):
        flaws += ruling.exercise_book(dice, front)
    if kind == "pad":
        flaws += ruling.squared_pad(dice, front) + paper.hole_rim(dice, front) * dice.chance(0.3)
    return flaws


def _on_board(dice: Dice, front: Front, flaws: Plane) -> Plane:
    board = dice.near(dice.pick([(1, 1, 1), (0.7, 1.1, 0.9), (0.5, 0.8, 1.6)]), 0.1) * dice.scale(0.04, 0.33)
    chalk = 1 - np.exp(-(front.density + 0.5 * flaws)[..., ::-1] * max(1, 0.7 / front.tool.strength))
    return np.asarray(board + (0.95 - board) * chalk, np.float32)


def _surrounded(
    dice: Dice, picture: Plane, colour: Colour, outline: Outline, tidy: bool
) -> tuple[Plane, Plane]:
    """With all that is under the page and over it; and where that is."""
    surround = blank()
    if outline.edge is not None:
        desk = world.desk(dice, colour, tidy) if outline.on_desk else world.behind_holes(dice, colour)
        desk = world.binding(dice, desk, outline.edge, colour) if outline.bound else desk
        picture, surround = _laid_on(dice, picture, outline.edge, desk)
    if outline.wire.min() < 0:
        picture, surround = _under(dice, picture, surround, *world.wire(dice, outline.wire))
    if dice.chance(0.27 if outline.on_desk else 0.04):
        picture, surround = _under(dice, picture, surround, *world.arm(dice))
    return picture, np.maximum(surround, outline.strip)


def _laid_on(dice: Dice, picture: Plane, edge: Plane, desk: Plane) -> tuple[Plane, Plane]:
    """With the desk around the sheet; and where that is."""
    lift = np.clip(dice.between(0.1, 0.6) + 0.3 * dice.noise(110), 0.05, 0.9)  # a curled edge casts more
    lift *= dice.chance(0.8)  # a flat one casts none
    if world.is_pale(desk, picture):  # a darker shadow there would be a drawn line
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
