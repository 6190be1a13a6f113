"""Text, flowed text and HTML labels, written in single lines by `lettering`."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

import numpy as np

from robodraw.core.drawing import Points
from robodraw.core.errors import RobodrawError
from robodraw.sources.svg.document import tag
from robodraw.sources.svg.outlines import SHAPES
from robodraw.sources.svg.scene import Setting
from robodraw.sources.svg.style import Style, declared, inherit
from robodraw.sources.svg.values import Box

if TYPE_CHECKING:
    from robodraw.sources.svg.tree import TreeWalker

STEM = 0.12  # ems; the width of a letter's line where it shapes a clip or a mask
X_HEIGHT = 0.35  # ems from the baseline to the middle of a line of text
UNWRAPPED = 1e6  # user units; the width of a box in which no line is broken
_HTML_BLOCKS = {"br", "div", "p", "li", "tr", "h1", "h2", "h3", "h4", "h5", "h6"}
_BACKGROUND = re.compile(r"background-color\s*:\s*+(?!transparent|none|initial)")
_ALIGNMENTS = {"center": 0.5, "middle": 0.5, "end": 1.0, "flex-end": 1.0, "right": 1.0}


def add_text(tree: "TreeWalker", text: Element, setting: Setting) -> None:
    from robodraw.sources.svg.lettering import write

    def path_of(text_path: Element) -> Points | None:
        path = tree.document.linked(text_path)
        if path is None or tag(path) not in SHAPES:
            return None
        points = tree.path_of(path, setting, tree.transform(path, declared(path), setting))
        return points if len(points) else None

    _add(
        tree,
        setting,
        lambda: write(text, setting.style, setting.viewport, tree.typesetter, path_of, setting.scale),
    )


def add_flowed_text(tree: "TreeWalker", flow: Element, setting: Setting) -> None:
    """As Inkscape wrote a text box before version 1."""
    frame = flow.find("{*}flowRegion/*")
    words = "\n".join("".join(paragraph.itertext()) for paragraph in flow.iterfind(".//{*}flowPara"))
    box = None if frame is None else tree.bounds(frame, setting)
    if box is None:
        tree.scene.left_out["block of flowed text with no frame (convert it to paths)"] += 1
        return
    first = flow.find(".//{*}flowPara")
    style = setting.style if first is None else inherit(setting.style, declared(first))
    _add_block(tree, words, setting._replace(style=style), box, _ALIGNMENTS.get(style.text_anchor, 0.0), 0.0)


def add_html(tree: "TreeWalker", block: Element, parent: Setting, fallback: Element | None = None) -> None:
    """The words of a `foreignObject`. The plain text that stands in for one is often cut short."""
    words = "\n".join(" ".join(line.split()) for line in _words(block).split("\0") if line.strip())
    stand_in = (
        None
        if fallback is None
        else next(fallback.iterfind("." if tag(fallback) == "text" else ".//{*}text"), None)
    )
    backed = any(_BACKGROUND.search(element.get("style", "")) for element in block.iter())
    if fallback is not None and (
        not words or (stand_in is not None and _fits(stand_in, words) and not backed)
    ):
        tree.visit(fallback, parent)
        return
    if not words:
        tree.scene.left_out["block of HTML with no text (convert it to paths)"] += bool(len(block))
        return
    if (setting := parent if fallback is None else tree.styled(block, parent)) is None:
        return
    style = setting.style if stand_in is None else inherit(setting.style, declared(stand_in))
    css: dict[str, str] = {}
    for element in block.iter():  # down to the first words; the outermost box counts
        style = inherit(style, declared(element))
        css = dict(re.findall(r"([\w-]+)\s*:\s*(?:unsafe )?([^;]*)", element.get("style", ""))) | css
        if (element.text or "").strip():
            break
    style = style._replace(
        fill=style.color if "color" in css or stand_in is None else style.fill, stroke="none"
    )
    ruler, box = setting.ruler, setting.ruler.box(block)
    across = _ALIGNMENTS.get(css.get("justify-content", css.get("text-align", "")).strip(), 0.0)
    down = _ALIGNMENTS.get(css.get("align-items", css.get("vertical-align", "")).strip(), 0.0)
    if "margin-left" in css and "padding-top" in css:  # a box placed within a block as large as the page
        corner = box.left + ruler.x(css["margin-left"]), box.top + ruler.y(css["padding-top"])
        box = Box(*corner, ruler.x(css.get("width")), ruler.y(css.get("height")))
    elif stand_in is not None:
        across, down = _ALIGNMENTS.get(style.text_anchor, 0.0), 0.5
        box = Box(ruler.x(stand_in.get("x")), ruler.y(stand_in.get("y")) - X_HEIGHT * style.font_size, 0, 0)
    if box.width < style.font_size or "nowrap" in style.white_space:
        box = box._replace(left=box.left + (box.width - UNWRAPPED) * across, width=UNWRAPPED)
    tree.scene.left_out["formatting of an HTML label (its words are written plainly)"] += 1
    _add_block(tree, words, setting._replace(style=style), box, across, down, backed)


def _fits(stand_in: Element, words: str) -> bool:
    """Whether plain text says all that the HTML does, line for line."""
    same = "".join("".join(stand_in.itertext()).split()) == "".join(words.split())
    return same and ("\n" not in words or len(stand_in) > 0)


def _words(element: Element) -> str:
    """The text of HTML, with a zero for each line break."""
    name = element.tag.rpartition("}")[2]
    if name in ("style", "script") or declared(element).get("display") == "none":
        return ""
    inner = (element.text or "") + "".join(_words(child) + (child.tail or "") for child in element)
    return f"\0{inner}\0" if name in _HTML_BLOCKS else inner + " " * (name in ("td", "th"))


def _add_block(
    tree: "TreeWalker",
    words: str,
    setting: Setting,
    box: Box,
    across: float,
    down: float,
    backed: bool = False,
) -> None:
    from robodraw.sources.svg.lettering import write_block

    _add(
        tree,
        setting,
        lambda: write_block(words, setting.style, box, tree.typesetter, across, down, setting.scale),
        backed,
    )


def _add(
    tree: "TreeWalker",
    setting: Setting,
    write: Callable[[], list[tuple[Style, list[Points]]]],
    backed: bool = False,
) -> None:
    """Words that are `backed` have a background, which hides the lines behind them."""
    scene = tree.scene
    try:
        written = write()
    except RobodrawError as refusal:
        if setting.style.visibility == "visible":
            scene.refusals.setdefault(setting.layer, refusal)
        return
    if backed and written:
        points = np.concatenate([stroke for _, strokes in written for stroke in strokes])
        rim = STEM * setting.style.font_size
        scene.outlines.rectangle(Box(*(points.min(axis=0) - rim), *(np.ptp(points, axis=0) + 2 * rim)))
        scene.end_shape(setting._replace(style=Style(fill="white"), role="area"))
    for style, strokes in written:
        if style.visibility != "visible":
            continue
        for stroke in strokes:
            scene.outlines.polyline(stroke.ravel().tolist() * (2 if len(stroke) == 1 else 1))
        line = style._replace(fill="none", stroke_dasharray="none", stroke_width=str(STEM * style.font_size))
        if style.fill != "none":  # the letter's body becomes the pen's line
            line = line._replace(stroke=style.fill or "black", stroke_opacity=style.fill_opacity)
        scene.end_shape(setting._replace(style=line, role="letter"))
