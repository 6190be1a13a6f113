"""Walk an SVG's tree, and note every visible shape with its style, place, clip and layer."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple
from xml.etree.ElementTree import Element

from fontTools.misc.transform import Transform

from robodraw.sources.svg.document import Document, check_limits, tag
from robodraw.sources.svg.outlines import SHAPES, Outlines
from robodraw.sources.svg.style import Style, apply_style_sheets, declared, inherit
from robodraw.sources.svg.values import Box, fit_view, length, parse_origin, parse_transform
from robodraw.sources.text.scribe import Scribe

NONE = -1  # no clip, or no layer
DAMAGED = "shape with damaged numbers, in whole or in part"
_INKSCAPE = "{http://www.inkscape.org/namespaces/inkscape}"
_UNDRAWABLE = {
    "image": "embedded or linked image (plot it as a picture of its own)",
    "foreignObject": "block of HTML (convert it to paths)",
    "flowRoot": "block of flowed text (convert it to paths)",
}
_DRAWABLE = SHAPES | {"g", "a", "svg", "switch", "use", "text"} | _UNDRAWABLE.keys()


class Setting(NamedTuple):
    style: Style
    matrix: Transform  # to the page's pixels
    viewport: Box
    clip: int = NONE  # the clip that it is seen through
    shaping: int = NONE  # the clip that it is a part of, instead of being drawn
    layer: int = NONE


@dataclass(frozen=True)
class FileLayer:
    label: str
    id: str
    parent: int


class Tree:
    """Shape `i` of `outlines` has the setting `settings[shapes[i]]`."""

    def __init__(self, document: Document, page: Box, scribe: Scribe) -> None:
        self.scribe = scribe
        self.document = document
        self.outlines = Outlines()
        self.shapes: list[int] = []
        self.settings: dict[Setting, int] = {}
        self.clips: list[int] = []  # for each clip, the one around it
        self.layers: list[FileLayer] = []
        self.left_out: Counter[str] = Counter()
        self._clip_numbers: dict[tuple[Element, Transform, int], int] = {}
        self._visits = 0

        root = document.root
        if apply_style_sheets(root):
            self.left_out["style sheet outside the file (embed it)"] += 1
        marked = (group for group in root.iter() if group.get(f"{_INKSCAPE}groupmode") == "layer")
        self._layer_groups = set(marked) or {group for group in root if tag(group) == "g"}
        if setting := self._styled(root, Setting(Style(), *fit_view(root, page))):
            for child in root:
                self._visit(child, setting)

    def _visit(self, element: Element, parent: Setting, user: Element | None = None) -> None:
        self._visits += 1
        name = tag(element)
        if name not in _DRAWABLE and not (name == "symbol" and user is not None):
            return
        if user is None and element in self._layer_groups:
            self._layer_groups.remove(element)
            label = element.get(f"{_INKSCAPE}label") or element.get("data-name") or element.get("id", "")
            self.layers.append(FileLayer(label, element.get("id", ""), parent.layer))
            parent = parent._replace(layer=len(self.layers) - 1)
        setting = self._styled(element, parent)
        if setting is None:
            return
        if name in SHAPES:
            self._shape(name, element, setting)
        elif name == "text":
            self._text(element, setting)
        elif name == "use":
            self._use(element, setting)
        elif name in _UNDRAWABLE:
            self.left_out[_UNDRAWABLE[name]] += setting.style.visibility == "visible"
        else:
            if name in ("svg", "symbol"):
                setting = self._viewport(element, setting, user)
            for child in _branch(element) if name == "switch" else element:
                self._visit(child, setting)

    def _styled(self, element: Element, parent: Setting) -> Setting | None:
        """The setting inside an element; None if it is hidden."""
        own = declared(element)
        if not own:
            return parent
        style, matrix = inherit(parent.style, own), parent.matrix
        if own.get("display") == "none" or style.opacity <= 0:
            return None
        if "transform" in own:
            try:
                matrix = matrix.transform(self._transform(own, parent.viewport))
            except ValueError:
                self.left_out["transform that is damaged or not flat (its shapes are drawn without it)"] += 1
        for effect in "mask", "filter":
            if own.get(effect, "none") != "none":
                self.left_out[f"{effect} (its shapes are drawn without it)"] += 1
        setting = Setting(style, matrix, *parent[2:])
        clip = self.document.named(own["clip-path"]) if "clip-path" in own else None
        if clip is not None and clip.get("clipPathUnits") != "objectBoundingBox":
            return self._clipped(clip, setting)
        if own.get("clip-path", "none") != "none":
            self.left_out["clip path that is missing or relative (its shapes are drawn whole)"] += 1
        return setting

    def _transform(self, own: dict[str, str], viewport: Box) -> Transform:
        matrix = parse_transform(own["transform"], viewport)
        if "transform-origin" not in own:
            return matrix
        if own.get("transform-box", "view-box") != "view-box":
            self.left_out["transform-box (its shapes may be out of place)"] += 1
        x, y = parse_origin(own["transform-origin"], viewport)
        return Transform().translate(x, y).transform(matrix).translate(-x, -y)

    def _shape(self, name: str, element: Element, setting: Setting) -> None:
        if setting.style.visibility != "visible":
            return
        try:
            self.outlines.add(name, element.attrib, setting.viewport)
        except ValueError:
            self.left_out[DAMAGED] += 1
        if setting.style.markers:
            self.left_out["set of markers, such as arrowheads (convert the stroke to a path)"] += 1
        server = self.document.named(setting.style.fill) if setting.style.fill.startswith("url") else None
        if server is not None and tag(server) == "pattern":
            self.left_out["pattern inside a shape (convert it to paths)"] += 1
        self._end_shape(setting)

    def _text(self, element: Element, setting: Setting) -> None:
        from robodraw.sources.svg.lettering import write

        scale = abs(setting.matrix.xx * setting.matrix.yy - setting.matrix.xy * setting.matrix.yx) ** 0.5
        letters = write(element, setting.style, setting.viewport, self.scribe, scale=scale)
        letters = [letter for letter in letters if letter[0].visibility == "visible"]
        for style, strokes in letters:
            for stroke in strokes:
                self.outlines.polyline(stroke.ravel().tolist())
            if style.fill != "none":  # the letter's body becomes the pen's line
                style = style._replace(stroke=style.fill or "black", stroke_opacity=style.fill_opacity)
            self._end_shape(setting._replace(style=style._replace(fill="none", stroke_dasharray="none")))

    def _use(self, element: Element, setting: Setting) -> None:
        original = self.document.linked(element)
        if original is None:
            self.left_out["copy of something that is not in the file (embed it)"] += 1
            return
        box = _box(element, setting.viewport)
        self._visit(original, setting._replace(matrix=setting.matrix.translate(box.left, box.top)), element)

    def _viewport(self, element: Element, setting: Setting, user: Element | None) -> Setting:
        port = _box(element, setting.viewport)
        if user is not None:
            port = port._replace(
                width=length(user.get("width"), setting.viewport.width, port.width),
                height=length(user.get("height"), setting.viewport.height, port.height),
            )
        if declared(element).get("overflow") not in ("visible", "auto") and setting.shaping == NONE:
            self.outlines.rectangle(port)
            self._end_shape(Setting(Style(), setting.matrix, port, shaping=len(self.clips)))
            self.clips.append(setting.clip)
            setting = setting._replace(clip=len(self.clips) - 1)
        matrix, view = fit_view(element, port)
        return setting._replace(matrix=setting.matrix.transform(matrix), viewport=view)

    def _clipped(self, clip: Element, setting: Setting) -> Setting:
        key = clip, setting.matrix, setting.clip
        if key not in self._clip_numbers:
            inside = self._styled(clip, Setting(Style(), *setting[1:4])) or setting
            self._clip_numbers[key] = len(self.clips)
            self.clips.append(inside.clip)
            for child in clip:
                self._visit(child, inside._replace(clip=NONE, shaping=self._clip_numbers[key]))
            check_limits(elements=self._visits)
        return setting._replace(clip=self._clip_numbers[key])

    def _end_shape(self, setting: Setting) -> None:
        self.outlines.end_shape()
        self.shapes.append(self.settings.setdefault(setting, len(self.settings)))


def _box(element: Element, viewport: Box) -> Box:
    across, down = viewport.width, viewport.height
    return Box(
        length(element.get("x"), across),
        length(element.get("y"), down),
        length(element.get("width"), across, across),
        length(element.get("height"), down, down),
    )


def _branch(switch: Element) -> list[Element]:
    """The one child of a `<switch>` to draw."""
    children = [child for child in switch if tag(child) in _DRAWABLE]
    plain = [
        child
        for child in children
        if tag(child) != "foreignObject"
        and not child.attrib.keys() & {"requiredExtensions", "systemLanguage"}
    ]
    return (plain or children)[:1]
