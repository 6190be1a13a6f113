"""The front of a generated page: all that a person would want plotted, with its labels."""

from dataclasses import dataclass, field, replace

import numpy as np

from robodraw.core.drawing import Points, resample
from robodraw.training.ink import figures, motifs
from robodraw.training.ink.colouring import BY_HAND, PRINTED, coloured_in, colouring
from robodraw.training.ink.dice import SIDE, Dice, Plane, blank, coloured, filled, spread, step, turned
from robodraw.training.ink.figures import Library
from robodraw.training.ink.pens import BLACK, BLUE, BROWN, CRAYONS, INKS, RED, SEPIA, Tool, choose_tool, draw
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
DARKEST_RULE = 0.9  # the density that stationery is printed in, at most
LARGEST_DOT = 16  # px
BOLD_TYPE = 26  # px to the em, from which bold letters are shapes rather than lines


@dataclass
class Front:
    tool: Tool  # the main one, which the paper's flaws are measured against
    angle: float  # of the rows of writing
    density: Plane = field(default_factory=lambda: np.zeros((SIDE, SIDE, 3), np.float32))
    ink: Plane = field(default_factory=blank)
    solid: Plane = field(default_factory=blank)
    tint: Plane = field(default_factory=blank)
    skipped: Plane = field(
        default_factory=blank
    )  # where a line was meant, but the tool left little or nothing

    def add_lines(self, dice: Dice, strokes: figures.Strokes, tool: Tool) -> None:
        marks = draw(dice, strokes, tool)
        if dice.chance(0.2):  # ink that has crept into the fibres, or graphite that a hand has smeared
            self.density += coloured(filters.blur(marks.amount, 1 + tool.width / 2), tool.density * 0.3)
        self.density += coloured(marks.amount, tool.density)
        self.ink = np.maximum(self.ink, marks.label)
        if tool.skip or tool.passes > 1:
            self.skipped = np.maximum(self.skipped, marks.label * (filters.blur(marks.amount, 0.6) < 0.25))

    def add_colouring(self, dice: Dice, medium: str, zoom: float, only: Plane | None = None) -> None:
        density, self.tint = colouring(dice, self.ink, self.tool, medium, zoom, only)
        self.density += density

    def keep(self, where: Plane) -> None:
        where = where.clip(0, 1)
        self.density *= spread(where)
        self.ink, self.solid, self.tint = self.ink * where, self.solid * where, self.tint * where

    def add_solid(self, dice: Dice, shape: Plane) -> None:
        """In the main ink or in black, which hides any line under it."""
        streaks = dice.noise(dice.scale(1.5, 5), dice.scale(1, 15), dice.angle())
        amount = shape * np.clip(1 + dice.scale(0.02, 0.3) * streaks, 0.2, 2)
        firm = self.tool.density * max(1, dice.between(0.8, 1.5) / self.tool.strength)
        if dice.chance(0.25):
            firm = dice.near(BLACK, 0.05) * dice.between(1.8, 4)
        self.density = np.maximum(self.density, coloured(amount, firm))
        self.solid, self.ink = np.maximum(self.solid, shape), np.maximum(self.ink, shape)


def written_page(dice: Dice, library: Library, zoom: float) -> Front:
    front = Front(choose_tool(dice, dice.pick(WRITING_TOOLS), zoom), dice.tilt())
    tool = replace(front.tool, passes=1, easing=0)
    fat = zoom == 1 and dice.chance(0.12)  # a heading in marker, which is no bold type
    if fat:
        tool = replace(
            choose_tool(dice, "marker", 1), width=dice.scale(7, 22), swell=dice.between(0.08, 0.25)
        )
        front.tool = tool = replace(tool, density=dice.near(BLACK, 0.08) * 2) if dice.chance(0.5) else tool
    elif dice.chance(0.3):  # a few words in a fine steel nib, as on an envelope
        ink = dice.near(dice.pick([BLACK, SEPIA, BROWN]), 0.08) * dice.scale(0.6, 2.2)
        front.tool = tool = Tool(dice.scale(1.8, 4), ink, 0.2, 0.25, dice.between(0.2, 0.7))
        strokes = figures.writing(dice, library, tool.width, front.angle, (5, 16), dice.pick([0.2, 0.6]))
        front.add_lines(dice, strokes, tool)
        return front
    strokes = figures.writing(dice, library, tool.width, front.angle, (1.8, 3.2) if fat else (2.6, 11))
    if dice.chance(0.25):  # some of it in another pen
        split, other = dice.count(0, len(strokes)), _second_tool(dice, tool, WRITING_TOOLS, zoom)
        front.add_lines(dice, strokes[split:], replace(other, width=min(other.width, tool.width), passes=1))
        strokes = strokes[:split]
    if not fat and dice.chance(0.2):  # a dip pen runs dry, and old ink fades
        split = dice.count(0, len(strokes))
        front.add_lines(dice, strokes[split:], replace(tool, density=tool.density * dice.between(0.2, 0.55)))
        strokes = strokes[:split]
    if dice.chance(0.2):
        strokes += figures.diagram(dice, tool.width, front.angle)[:3]
    # The dot of an i is often a mere touch, told from a speck only by its place.
    dots = [np.ptp(stroke, axis=0).max() < tool.width for stroke in strokes]
    touch = replace(
        tool, width=tool.width * dice.between(0.5, 1.1), density=tool.density * dice.between(0.5, 1)
    )
    for chosen, pen in ((False, tool), (True, replace(touch, nib=0, skip=0, stray=0))):
        front.add_lines(
            dice, [stroke for stroke, dot in zip(strokes, dots, strict=True) if dot == chosen], pen
        )
    return front


def drawn_page(dice: Dice, library: Library, zoom: float, in_colour: bool) -> Front:
    front = Front(choose_tool(dice, dice.pick(DRAWING_TOOLS), zoom), dice.tilt())
    strokes = figures.doodles(dice, library, front.tool.width) if dice.chance(0.9) else []
    if dice.chance(0.2):
        size = max(dice.scale(150, 500) * zoom, 28 * front.tool.width)
        head = np.add(figures.CENTRE, (0, max(size / 2 - 100, 0)))
        strokes = [stroke * size + head for part in motifs.person(dice)[-2:] for stroke in part] + strokes[:3]
    if not strokes or dice.chance(0.3):
        strokes += figures.diagram(dice, front.tool.width, front.angle)
    for _ in range(in_colour * dice.pick([0, 0, 1, 1, 3] if front.tool.width < 3 else [0, 1])):
        strokes += figures.crowd(dice, library, front.tool.width)
    front.add_lines(dice, strokes, front.tool)
    if in_colour:
        front.add_colouring(dice, dice.pick(BY_HAND), zoom)
        for _ in range(dice.pick([0, 0, 1, 2, 3])):
            crayon = replace(front.tool, density=dice.near(dice.pick(CRAYONS), 0.2) * dice.scale(0.5, 2))
            front.add_lines(dice, figures.crowd(dice, library, crayon.width), crayon)
    elif dice.chance(0.3):  # touches of colour, such as lips, eyes or cheeks
        patches = [_patch(dice, front.tool.width) for _ in range(dice.count(1, 4))]
        front.add_colouring(dice, dice.pick(BY_HAND), zoom, filled(patches))
    if dice.chance(0.3):
        other = _second_tool(dice, front.tool, DRAWING_TOOLS, zoom)
        front.add_lines(dice, figures.doodles(dice, library, other.width), other)
    if front.tool.strength > 0.5 and dice.chance(0.3):
        front.add_solid(dice, _solid_shapes(dice, front))
    return front


def notebook_page(dice: Dice, library: Library) -> Front:
    """A few words, boxes and long lines in a fine pen, as large as they are in a photo of a whole page."""
    tool = choose_tool(dice, dice.pick(["ballpoint", "ballpoint", "pencil"]), 1)
    tool = replace(tool, width=dice.scale(1, 3), passes=1, stray=0, skip=0, grain=tool.grain / 2)
    if dice.chance(0.35):  # the commonest pen of all
        tool = replace(tool, density=dice.near(BLUE, 0.08) ** dice.between(0.8, 1.8) * dice.scale(0.5, 2))
    front = Front(tool, dice.tilt())
    if dice.chance(0.75):
        words = figures.writing(dice, library, tool.width, front.angle, (2.6, 11), dice.pick([0.1, 0.6]))
        split = dice.count(0, len(words)) * dice.chance(0.3)  # some of it in another pen
        other = replace(tool, density=dice.near(dice.pick([BLACK, BLUE, RED]), 0.1) * tool.strength)
        front.add_lines(dice, words[:split], other)
        front.add_lines(dice, words[split:], tool)
    if dice.chance(0.35):  # drawn quickly, and so finer and paler than the writing
        quick = replace(
            tool, width=tool.width * dice.between(0.6, 1), density=tool.density * dice.between(0.35, 0.9)
        )
        lines = figures.ruled(dice, tool.width, front.angle)[:3]
        sway = dice.scale(0.3, 5)
        front.add_lines(
            dice, [line + sway * np.sin(line[:, ::-1] / 45 + dice.angle()) for line in lines], quick
        )
    if dice.chance(0.4):
        front.add_lines(dice, figures.diagram(dice, tool.width, front.angle)[:12], tool)
    return front


def outlined_page(dice: Dice, library: Library, zoom: float) -> Front:
    """One large thing, whose outline runs as near to the frame as a sheet's edge does, and yet is a line."""
    tool = choose_tool(dice, dice.pick(["marker", "marker", "marker", "ballpoint", "crayon"]), zoom)
    front = Front(replace(tool, nib=dice.pick([0, 0.4, 0.7]), passes=1, stray=0), dice.tilt())
    half = dice.rng.uniform(0.55, 1, 2) * dice.pick([SIDE / 2, SIDE / 2, SIDE])
    box = figures.rounded(resample(figures.SQUARE * half, dice.scale(25, 120)), 2)
    outline = turned(box if dice.chance(0.5) else figures.blob(dice, half.max()), front.angle)
    outline = np.vstack([outline, outline[:1]]) + figures.CENTRE + dice.rng.normal(0, half.max() / 8, 2)
    within = figures.crowd(dice, library, tool.width) if dice.chance(0.6) else []
    if dice.chance(0.3):  # a form or a timetable, with square corners and even rows
        half = SIDE / 2 - dice.rng.uniform(3, 25, 2)
        rows = np.linspace(-half[1], half[1], dice.count(2, 2 + round(20 / max(tool.width, 2))))
        form = [figures.SQUARE * half, *(np.array([(-half[0], y), (half[0], y)]) for y in rows[1:-1])]
        outline, *rows_drawn = (turned(line, front.angle) + figures.CENTRE for line in form)
        within += rows_drawn
    front.add_lines(dice, [outline, *within], front.tool)
    if dice.chance(0.3):  # the soft shadow that clip art has
        shape = filled([outline])
        cast = np.roll(filters.blur(shape, dice.between(1, 5)), dice.rng.integers(-7, 8, 2), (0, 1))
        front.density += spread(cast * (1 - shape) * min(dice.between(0.1, 0.3) * tool.strength, 0.5))
    return front


def patched_page(dice: Dice, zoom: float) -> Front:
    """A few shapes in paint or a broad marker, with no line around them."""
    front = Front(Tool(3, dice.near(dice.pick(CRAYONS), 0.2) * dice.scale(0.5, 1.4)), dice.tilt())
    for _ in range(dice.count(1, 4)):
        shape = filled([figures.blob(dice, dice.scale(25, 110)) + dice.point(-50)])
        colour = front.tool.density if dice.chance(0.6) else dice.near(dice.pick(CRAYONS), 0.2)
        colours = np.array([0 * colour, colour * min(dice.between(0.4, 1), 0.9 / colour.min())], np.float32)
        front.density += coloured_in(dice, (shape > 0.5).astype(np.int32), colours, dice.pick(BY_HAND), zoom)
        front.tint = np.maximum(front.tint, shape)
    return front


def plain_page(dice: Dice, zoom: float) -> Front:
    """A few lines along a ruler, in any ink, with nothing freehand to show that a hand drew them."""
    tool = choose_tool(dice, dice.pick(DRAWING_TOOLS), zoom)
    if dice.chance(0.5):
        ink = dice.near(dice.pick([BLACK, *INKS]), 0.1) * dice.scale(0.7, 4)
        tool = Tool(dice.scale(1.5, 10), ink, dice.pick([0, 0.1]), 0.03)
    front = Front(tool, dice.tilt())
    if _is_firmer_than_print(tool) and dice.chance(0.35):
        front.add_lines(dice, figures.parallels(dice, tool.width, front.angle, 300), tool)
    elif dice.chance(0.85):
        front.add_lines(dice, figures.ruled(dice, tool.width, front.angle), tool)
    if dice.chance(0.3):
        other = _second_tool(dice, tool, DRAWING_TOOLS, zoom)
        front.add_lines(dice, figures.ruled(dice, other.width, front.angle), other)
    if not front.ink.any() or dice.chance(0.4):
        add_dots(dice, front)
    return front


def printed_page(dice: Dice, library: Library, zoom: float) -> Front:
    """Type, diagrams, logos, woodcuts and comics."""
    ink = choose_tool(dice, "marker", zoom).density
    front = Front(Tool(dice.scale(0.9, 5), ink, dice.pick([0, 0.3]), 0.03), dice.tilt())
    if dice.chance(0.3):
        front.tool = replace(front.tool, density=dice.near(BLACK, 0.05) * dice.between(2, 4))
        shape = _relief(dice, library)
        front.density, front.ink = coloured(shape, front.tool.density), shape
        front.solid = shape * filters.dilate(filters.erode(shape, filters.disc(5)), filters.disc(7))
        return front
    if dice.chance(0.65):
        strokes = figures.diagram(dice, front.tool.width, front.angle)
        for _ in range(dice.count(0, 4)):
            strokes += figures.doodles(dice, library, front.tool.width)
        front.add_lines(dice, strokes, front.tool)
        if dice.chance(0.7):
            front.add_colouring(dice, dice.pick(PRINTED), zoom)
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


def add_ruled_lines(dice: Dice, front: Front) -> None:
    """Underlining, a horizon, a table or a stave, which runs with the page's rules and yet is ink."""
    tool = replace(front.tool, passes=1, nib=0)
    firm = _is_firmer_than_print(tool)
    if dice.chance(0.45 if firm else 0.12):  # paler ones are told from printed rules only by their ends
        front.add_lines(dice, figures.parallels(dice, tool.width, front.angle, 300 if firm else 70), tool)
    else:  # a long, quick line is often paler than the writing
        tool = replace(tool, density=tool.density * min(dice.between(0.55, 1.3), 1))
        front.add_lines(dice, figures.ruled(dice, tool.width, front.angle), tool)


def _is_firmer_than_print(tool: Tool) -> bool:
    return tool.strength * min(tool.width / 2, 1) > DARKEST_RULE


def add_pale_lines(dice: Dice, front: Front, library: Library) -> None:
    """Pencil or a light crayon on the bare paper of a picture whose other marks are far stronger."""
    tool = choose_tool(dice, dice.pick(["pencil", "crayon"]), dice.between(0.3, 0.7))
    tool = replace(tool, density=tool.density * dice.between(0.25, 0.6) / tool.density.max())
    pale = Front(tool, front.angle)
    small = figures.crowd(dice, library, tool.width) + figures.ruled(dice, tool.width, 0)[:2]
    pale.add_lines(dice, small if dice.chance(0.5) else figures.doodles(dice, library, 12)[:8], tool)
    pale.keep(1 - np.maximum(front.tint, front.solid))
    front.density, front.ink = front.density + pale.density, np.maximum(front.ink, pale.ink)


def add_dots(dice: Dice, front: Front) -> None:
    """Full stops and stippling; and eyes and colons, which lie close together and yet are no broken line."""
    width = max(front.tool.width, 2.2)
    if dice.chance(0.5):  # a bullet or a node is gone over, and is no hole
        width = max(min(width * dice.scale(1.3, 3), LARGEST_DOT), width)
    tool = replace(front.tool, passes=1, stray=0, skip=0, nib=0, fade=0.1, width=width)
    dots = [dice.point(-5) for _ in range(dice.count(1, 5))]
    dots += [
        dot + turned(np.array([tool.width * dice.between(1.6, 4) + 1, 0]), dice.angle()) for dot in dots[::2]
    ]
    dabs = [dot + dice.rng.normal(0, tool.width / 4, (dice.count(1, 2), 2)) for dot in dots]
    front.add_lines(dice, dabs, tool)
    if front.tool.strength > 0.5 and dice.chance(0.3):  # a filled disc or box that stands alone
        turns = np.linspace(0, 2 * np.pi, dice.pick([4, 24, 24]), endpoint=False) + front.angle + np.pi / 4
        shape = np.column_stack([np.cos(turns), np.sin(turns)]) * (front.tool.width + dice.scale(3, 22))
        front.add_solid(dice, filled([shape + dice.point(-SIDE / 4)]))


def distant_page(dice: Dice) -> Front:
    """Text too small to read, as a whole page looks in the overview."""
    front = Front(Tool(1, dice.near(dice.pick(INKS), 0.05) * dice.scale(0.8, 2.5)), dice.tilt())
    letters = figures.printed(dice, dice.scale(3, 11), dice.chance(0.4), front.angle)
    paragraphs = dice.noise(dice.scale(8, 25), 8, front.angle) + dice.between(0, 1.5)
    letters = filters.blur(letters, 0.5) * np.clip(paragraphs * 4, dice.pick([0, 0, 0.3]), 1)
    front.density += coloured(letters, front.tool.density)
    front.ink = step(letters - 0.2, 0.2)
    return front


def _second_tool(dice: Dice, first: Tool, kinds: tuple[str, ...], zoom: float) -> Tool:
    tool = choose_tool(dice, dice.pick(kinds), zoom)
    return replace(
        tool, density=tool.density * max(1, first.strength * dice.between(0.28, 0.7) / tool.strength)
    )


def _patch(dice: Dice, line_width: float) -> Points:
    return figures.blob(dice, 2 * line_width + dice.scale(5, 45)) + dice.point(-25)


def _solid_shapes(dice: Dice, front: Front) -> Plane:
    """Blobs, and some of the spaces that the lines enclose."""
    smallest = 1.8 * front.tool.width + 2
    radii = [dice.scale(smallest, max(dice.pick([20, 40, 100]), smallest)) for _ in range(dice.count(1, 3))]
    shapes = filled([figures.blob(dice, radius) + dice.point(-25) for radius in radii])
    if dice.chance(0.35):  # a bar, whose square ends tell it from a marker's line
        half = smallest * np.array([dice.between(0.7, 2), dice.between(2, 8)])
        half = dice.rng.uniform(20, 70, 2) if dice.chance(0.3) else half  # or a block, which is no sheet
        shapes = np.maximum(shapes, filled([turned(figures.SQUARE * half, front.angle) + dice.point(-25)]))
    if dice.chance(0.6):
        spaces = Blobs.of(front.ink < 0.5, connectivity=4)
        chosen = (dice.rng.random(len(spaces.areas)) < 0.35) & (spaces.areas < SIDE**2 / 8)
        inside = spaces.mask(chosen & (spaces.areas > smallest**2))
        lined = filters.dilate(inside, filters.square(2 * front.tool.width + 2)) * front.ink
        shapes = np.maximum(shapes * dice.chance(0.4), np.maximum(lined, inside))
    return shapes


def _relief(dice: Dice, library: Library) -> Plane:
    """A woodcut or a stencil: masses of black, lines that swell and taper, and white lines cut into them."""
    brush = Tool(
        dice.pick([dice.scale(3, 22), dice.scale(3, 90)]),
        np.ones(3, np.float32),
        dice.between(0.3, 0.7),
        nib=dice.between(0, 0.9),
    )
    black = draw(dice, figures.doodles(dice, library, brush.width / 2), brush).label
    if dice.chance(0.7):
        size = dice.scale(25, 400)
        black = np.maximum(black, step(dice.clouds(size, 0.25) - dice.between(-0.3, 1), 2 / size))
    if dice.chance(0.6):
        gouge = replace(brush, width=dice.scale(2, 8))
        black *= 1 - draw(dice, figures.doodles(dice, library, gouge.width), gouge).label
    return black
