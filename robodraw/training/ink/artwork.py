"""The front of a generated page: all that a person would want plotted, with its labels."""

from dataclasses import dataclass, field, replace

import numpy as np

from robodraw.training.ink import figures
from robodraw.training.ink.dice import SIDE, Dice, Plane, blank, coloured, filled, spread, step
from robodraw.training.ink.figures import Library
from robodraw.training.ink.pens import CRAYONS, INKS, LUMA, Tool, choose_tool, draw
from robodraw.vision import filters
from robodraw.vision.filters import Blobs

WRITING_TOOLS = ("nib", "nib", "nib", "nib", "ballpoint", "ballpoint", "pencil", "marker", "marker")
DRAWING_TOOLS = (
    "ballpoint",
    "ballpoint",
    "pencil",
    "pencil",
    "pencil",
    "marker",
    "marker",
    "marker",
    "crayon",
    "nib",
)
BOLD_TYPE = 26  # px to the em, from which bold letters are shapes rather than lines


@dataclass
class Front:
    tool: Tool  # the main one, which the paper's flaws are measured against
    angle: float  # of the rows of writing
    density: Plane = field(default_factory=lambda: np.zeros((SIDE, SIDE, 3), np.float32))
    ink: Plane = field(default_factory=blank)
    solid: Plane = field(default_factory=blank)
    tint: Plane = field(default_factory=blank)

    def add_lines(self, dice: Dice, strokes: figures.Strokes, tool: Tool) -> None:
        marks = draw(dice, strokes, tool)
        if dice.chance(0.2):  # ink that has crept into the fibres, or graphite that a hand has smeared
            self.density += coloured(filters.blur(marks.amount, 1 + tool.width / 2), tool.density * 0.3)
        self.density += coloured(marks.amount, tool.density)
        self.ink = np.maximum(self.ink, marks.label)

    def add_solid(self, dice: Dice, shape: Plane) -> None:
        """In the main ink, which hides any line under it."""
        streaks = dice.noise(dice.scale(1.5, 5), dice.scale(1, 15), dice.angle())
        amount = shape * np.clip(1 + dice.scale(0.02, 0.3) * streaks, 0.2, 2)
        firm = self.tool.density * max(1, dice.between(0.8, 1.5) / self.tool.strength)
        self.density = np.maximum(self.density, coloured(amount, firm))
        self.solid, self.ink = np.maximum(self.solid, shape), np.maximum(self.ink, shape)


def written_page(dice: Dice, library: Library, zoom: float) -> Front:
    front = Front(choose_tool(dice, dice.pick(WRITING_TOOLS), zoom), dice.tilt())
    tool = replace(front.tool, passes=1)
    strokes = figures.writing(dice, library, tool.width, front.angle)
    if dice.chance(0.25):  # some of it in another pen
        split, other = dice.count(0, len(strokes)), _second_tool(dice, tool, WRITING_TOOLS, zoom)
        front.add_lines(dice, strokes[split:], replace(other, width=min(other.width, tool.width), passes=1))
        strokes = strokes[:split]
    if dice.chance(0.2):
        strokes += figures.diagram(dice, tool.width)[:3]
    front.add_lines(dice, strokes, tool)
    return front


def drawn_page(dice: Dice, library: Library, zoom: float, colouring: bool) -> Front:
    front = Front(choose_tool(dice, dice.pick(DRAWING_TOOLS), zoom), dice.tilt())
    strokes = figures.doodles(dice, library, front.tool.width) if dice.chance(0.9) else []
    if not strokes or dice.chance(0.25):
        strokes += figures.diagram(dice, front.tool.width)
    front.add_lines(dice, strokes, front.tool)
    if colouring:
        crowded = dice.chance(0.5)
        if crowded:
            front.add_lines(dice, figures.crowd(dice, library, front.tool.width), front.tool)
        _colour_in(dice, front)
        for _ in range(dice.count(0, 3) * crowded):
            crayon = replace(front.tool, density=dice.near(dice.pick(CRAYONS), 0.2) * dice.scale(0.6, 2))
            front.add_lines(dice, figures.crowd(dice, library, crayon.width), crayon)
    if dice.chance(0.3):
        other = _second_tool(dice, front.tool, DRAWING_TOOLS, zoom)
        front.add_lines(dice, figures.doodles(dice, library, other.width), other)
    if front.tool.strength > 0.5 and dice.chance(0.45):
        front.add_solid(dice, _solid_shapes(dice, front))
    return front


def printed_page(dice: Dice, library: Library, zoom: float) -> Front:
    """Type, diagrams, logos and comics."""
    ink = choose_tool(dice, "marker", zoom).density
    front = Front(Tool(dice.scale(0.9, 5), ink, dice.pick([0, 0.3]), 0.03), dice.tilt())
    if dice.chance(0.6):
        strokes = figures.diagram(dice, front.tool.width)
        for _ in range(dice.count(0, 4)):
            strokes += figures.doodles(dice, library, front.tool.width)
        front.add_lines(dice, strokes, front.tool)
        if dice.chance(0.7):
            _colour_in(dice, front, printed=True)
    if dice.chance(0.5):
        front.add_solid(dice, figures.code(dice) if dice.chance(0.25) else _solid_shapes(dice, front))
    if not front.ink.any() or dice.chance(0.5):
        height, bold = dice.scale(11, 110), dice.chance(0.4)
        letters = figures.printed(dice, height, bold, front.angle)
        if front.ink.any():
            letters *= dice.ramp(front.angle) > 0
        if height > (BOLD_TYPE if bold else 3 * BOLD_TYPE):
            front.add_solid(dice, letters)
        else:
            front.density += coloured(letters, ink)
            front.ink = np.maximum(front.ink, np.minimum(letters * max(1, 28 / height), 1))
    return front


def distant_page(dice: Dice) -> Front:
    """Text too small to read, as a whole page looks in the overview."""
    front = Front(Tool(1, dice.near(dice.pick(INKS), 0.05) * dice.scale(0.8, 2.5)), dice.tilt())
    letters = figures.printed(dice, dice.scale(3, 11), dice.chance(0.4), front.angle)
    paragraphs = dice.noise(dice.scale(8, 25), 8, front.angle) + dice.between(0, 1.5)
    letters = filters.blur(letters, 0.5) * np.clip(paragraphs * 4, dice.pick([0, 0, 0.3]), 1)
    front.density += coloured(letters, front.tool.density)
    front.ink = step(letters - 0.2, 0.2)
    return front


def halftone(dice: Dice, coverage: Plane) -> Plane:
    """Dots on a slanted grid that cover this share of the paper."""
    angle, frequency = dice.angle(), 2 * np.pi / dice.scale(2.5, 8)
    screen = np.cos(dice.ramp(angle) * frequency) + np.cos(dice.ramp(angle + np.pi / 2) * frequency)
    return step(coverage - (screen / 4 + 0.5), 0.15 * frequency)


def _second_tool(dice: Dice, first: Tool, kinds: tuple[str, ...], zoom: float) -> Tool:
    tool = choose_tool(dice, dice.pick(kinds), zoom)
    return replace(
        tool, density=tool.density * max(1, first.strength * dice.between(0.25, 0.7) / tool.strength)
    )


def _solid_shapes(dice: Dice, front: Front) -> Plane:
    """Blobs, and some of the spaces that the lines enclose."""
    smallest = 1.8 * front.tool.width + 2
    radii = [dice.scale(smallest, max(dice.pick([20, 40, 100]), smallest)) for _ in range(dice.count(1, 3))]
    shapes = filled([figures.blob(dice, radius) + dice.point(-25) for radius in radii])
    if dice.chance(0.6):
        spaces = Blobs.of(front.ink < 0.5, connectivity=4)
        chosen = (dice.rng.random(len(spaces.areas)) < 0.35) & (spaces.areas < SIDE**2 / 8)
        inside = spaces.mask(chosen & (spaces.areas > smallest**2))
        lined = filters.dilate(inside, filters.square(2 * front.tool.width + 2)) * front.ink
        shapes = np.maximum(shapes * dice.chance(0.4), np.maximum(lined, inside))
    return shapes


def _colour_in(dice: Dice, front: Front, printed: bool = False) -> None:
    """Give the spaces between the lines colours that the lines still show on."""
    borders = front.ink >= 0.5
    for _ in range(dice.count(0, 6)):  # patches with no outline
        patch = filled([figures.blob(dice, dice.scale(10, 110)) + dice.point()]) > 0.5
        borders |= filters.spread(patch, filters.square(3))
    if borders.all():
        return
    spaces = Blobs.of(~borders, connectivity=4)
    palette = np.array([dice.near(dice.pick(CRAYONS), 0.25) * dice.scale(0.3, 2.2) for _ in range(6)])
    darkest = max(front.tool.strength * 0.7, dice.between(0.4, 0.9))
    palette *= np.minimum(1, darkest / (palette @ LUMA))[:, None]
    chosen = dice.rng.random(len(spaces.areas)) < dice.between(0.4, 1)
    chosen[1 + spaces.areas[1:].argmax()] &= dice.chance(0.5 if printed else 0.3)  # the background
    colours = palette[dice.rng.integers(len(palette), size=len(chosen))] * chosen[:, None]
    density = colours.take(filters.extend(spaces.labels, ~borders), axis=0)
    medium = dice.pick(["flat", "flat", "halftone"] if printed else ["crayon", "crayon", "felt", "wash"])
    if not printed:
        density = dice.warped(density, dice.between(0.3, 2.5), dice.scale(4, 25))
        if medium != "wash" and dice.chance(0.5):  # scribbled to and fro, past the edges and short of them
            density = dice.warped(density, dice.between(1, 3), dice.between(2, 4))
    front.tint = step(filters.strongest(density) - 0.1, 0.1)
    if medium == "halftone":
        amount = 1.6 * halftone(dice, blank() + dice.between(0.25, 0.7))
    elif medium in ("flat", "wash"):
        amount = np.exp(dice.scale(0.01, 0.25) * dice.clouds(dice.scale(20, 90), 0.3))
    else:
        streaks = dice.noise(dice.scale(1.2, 5), dice.scale(5, 30), dice.angle())
        streaks = dice.warped(streaks, dice.between(0, 8), 60) * dice.between(0.15, 0.6)
        tooth = dice.noise(dice.between(1, 2)) * (dice.between(0.15, 0.5) if medium == "crayon" else 0.05)
        amount = np.clip(1 + streaks + tooth + 0.2 * dice.noise(25), 0, 1.8)
    front.density += density * spread(amount)
