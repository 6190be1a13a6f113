"""What a pen leaves for each shape: the lines that show, their colours, and the strokes of a fill."""

import numpy as np

from robodraw.core.drawing import Points
from robodraw.core.ink import Mask
from robodraw.sources.colours import Colours
from robodraw.sources.svg.lines import Lines, clip_to_box, merge
from robodraw.sources.svg.scene import NONE
from robodraw.sources.svg.shapes import Shapes

_GREY = 40  # levels of 255 between a colour's bands, within which it has no hue
_NEAR_BLACK = 100


def visible_lines(
    shapes: Shapes, chosen: Mask, frame: Points, see_through: bool, fill: bool
) -> tuple[Lines, Colours]:
    """The chosen shapes' lines that show, and the colour of each shape's."""
    lines = shapes.lines()
    pale_stroke, pale_fill = shapes.like_paper(shapes.stroke_colour), shapes.like_paper(shapes.fill_colour)
    by_stroke = shapes.stroked & ~(pale_stroke & shapes.filled)
    colours = np.where(by_stroke[:, None], shapes.stroke_colour, fill_inks(shapes.fill_colour))
    is_pale = np.where(by_stroke, pale_stroke, pale_fill)
    has_ink = not is_pale[lines.shapes].all()
    lines = lines.take(chosen[lines.shapes])
    if not shapes.filled.any() and not shapes.windows:
        return lines, colours

    from robodraw.sources.svg.visible import Visibility

    if np.isfinite(frame).all():  # what lies far off the page must not coarsen the search for covers
        lines = clip_to_box(lines, frame + (frame - frame[::-1]), 0.0)[0]
    visibility = Visibility(shapes)
    lines = visibility.clipped(lines)
    if not see_through:
        lines = visibility.uncovered(lines)
    # A shape of the paper's colour shows only against a fill, and is drawn as that fill's edge.
    pale = is_pale[lines.shapes]
    if pale.any() and has_ink:
        against, ground = visibility.on_ink(lines.take(pale))
        colours[ground != NONE] = fill_inks(shapes.fill_colour[ground[ground != NONE]])
        white_pen = (by_stroke & (ground == NONE))[lines.shapes]  # a bare white line was meant to be drawn
        lines = merge([lines.take(~pale | white_pen), against.take(~(fill & by_stroke)[against.shapes])])
    return lines, colours


def cuts_letters(shapes: Shapes, chosen: Mask, page: Points) -> bool:
    """Whether the page's edge or a window cuts any lettering."""
    letters = shown = shapes.outlines_of(shapes.letter & shapes.drawn & chosen)
    if (shapes.window[letters.shapes] != NONE).any():
        from robodraw.sources.svg.visible import Visibility

        shown = Visibility(shapes).clipped(letters)
    return (
        shown.length < letters.length - shapes.pen_width
        or clip_to_box(shown, page, shapes.pen_width / 2)[1] > 0
    )


def fill_inks(colours: Colours) -> Colours:
    """Grey and near-black fills are shading, which calls for no pen of its own."""
    coloured: Mask = (np.ptp(colours, axis=1) > _GREY) & (colours.max(axis=1) > _NEAR_BLACK)
    return colours * coloured[:, None]
