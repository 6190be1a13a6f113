"""Walk an SVG's tree as a viewer does, and note what it would paint in a Scene."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from xml.etree.ElementTree import Element

import numpy as np
from fontTools.misc.transform import Identity, Transform

from robodraw.core.drawing import Points, distances_along
from robodraw.sources.svg import labels
from robodraw.sources.svg.document import Document, check_limits, tag
from robodraw.sources.svg.markers import add_markers
from robodraw.sources.svg.outlines import SHAPES, Outlines
from robodraw.sources.svg.paint import server_of
from robodraw.sources.svg.scene import DAMAGED, NONE, FileLayer, Scene, Setting
from robodraw.sources.svg.style import declared, geometry, inherit, overflows
from robodraw.sources.svg.values import Box, fit_view, length, parse_origin, parse_transform
from robodraw.sources.svg.windows import clipped, masked
from robodraw.sources.text.typesetter import Typesetter

LANGUAGE = "en"  # that `systemLanguage` is asked about
_GROUPS = {"g", "a", "svg", "switch"}
_DRAWABLE = SHAPES | _GROUPS | {"use", "text", "image", "foreignObject", "flowRoot"}
_CONDITIONS = frozenset({"requiredExtensions", "systemLanguage"})
_EFFECTS = frozenset({"clip-path", "mask", "filter"})


class TreeWalker:
    """With `measuring`, it notes only the geometry that counts towards a bounding box."""

    def __init__(self, document: Document, typesetter: Typesetter, measuring: bool = False) -> None:
        self.document, self.typesetter, self.scene = document, typesetter, Scene()
        self.layer_groups: dict[Element, FileLayer] = {}
        self.known: dict[object, object] = {}  # windows and tiles, so that each is made once
        self._measuring, self._visits = measuring, 0
        self._open: set[Element] = set()

    def branch(self, measuring: bool = False) -> "TreeWalker":
        """A walk of a part of the file into a scene of its own."""
        tree = TreeWalker(self.document, self.typesetter, measuring)
        tree._open = self._open
        return tree

    def visit_root(self, setting: Setting) -> None:
        if inside := self.styled(self.document.root, setting):
            self.visit_children(self.document.root, inside)

    def visit_children(self, element: Element, setting: Setting) -> None:
        for child in element:
            self.visit(child, setting)

    def visit(self, element: Element, parent: Setting, user: Element | None = None) -> None:
        name = tag(element)
        if name not in _DRAWABLE and not (name == "symbol" and user is not None):
            return
        if not _CONDITIONS.isdisjoint(element.attrib) and not _applies(element):
            return
        if user is None and element in self.layer_groups:
            layer = self.layer_groups.pop(element)
            self.scene.layers.append(
                FileLayer(layer.label, layer.id, parent.layer, layer.marked, layer.is_pen)
            )
            parent = parent._replace(layer=len(self.scene.layers) - 1)
        if setting := self.styled(element, parent):
            self._draw(name, element, setting, user)

    def styled(self, element: Element, parent: Setting) -> Setting | None:
        """The setting inside an element; None if it is hidden."""
        own, is_use = declared(element), element.tag.endswith("use")
        if not own and not is_use:
            return parent
        setting = Setting(inherit(parent.style, own), *parent[1:])
        in_clip = parent.shaping != NONE and self.scene.windows[parent.shaping].kind == "clip"
        if own.get("display") == "none" or (setting.style.opacity <= 0 and not in_clip):
            return None
        if "transform" in own and tag(element) != "symbol":
            matrix = setting.matrix.transform(self.transform(element, own, setting))
            setting = Setting(setting.style, matrix, *setting[2:])
            if not setting.scale:
                return None
        if is_use:
            x, y = setting.ruler.x(element.get("x")), setting.ruler.y(element.get("y"))
            setting = setting._replace(matrix=setting.matrix.translate(x, y))
        if self._measuring or _EFFECTS.isdisjoint(own):
            return setting
        if own.get("filter", "none") != "none":
            self.scene.left_out["filter (its shapes are drawn without it)"] += 1
        seen = clipped(self, element, own.get("clip-path", "none"), setting)
        return seen if in_clip or not seen else masked(self, element, own.get("mask", "none"), seen)

    def transform(self, element: Element, own: dict[str, str], setting: Setting) -> Transform:
        box = setting.viewport._replace(left=0, top=0)
        if own.get("transform-box", "view-box") != "view-box":
            box = self.bounds(element, setting) or box
        try:
            matrix = parse_transform(own.get("transform", ""), box)
        except ValueError:
            self.scene.left_out[
                "transform that is damaged or not flat (its shapes are drawn without it)"
            ] += 1
            return Identity
        if "transform-origin" not in own and "transform-box" not in own:
            return matrix
        x, y = parse_origin(own.get("transform-origin", "0 0"), box)
        return Identity.translate(x, y).transform(matrix).translate(-x, -y)

    def bounds(self, element: Element, setting: Setting) -> Box | None:
        """The box around an element, in the user units of its `setting`."""
        tree = self.branch(measuring=True)
        tree._open = set()
        tree._draw(tag(element), element, Setting(setting.style, Identity, setting.viewport), None)
        self.count(tree._visits)
        settings = list(tree.scene.settings)
        matrices = np.array([settings[row].matrix for row in tree.scene.shapes]).reshape(-1, 6)
        points = tree.scene.outlines.flatten_finely(matrices).points
        if not len(points):
            return None
        low, high = points.min(axis=0), points.max(axis=0)
        return Box(*low.tolist(), *(high - low).tolist())

    def path_of(self, element: Element, setting: Setting, matrix: Transform = Identity) -> Points:
        """The points of one shape."""
        outlines = Outlines()
        self.add_outline(outlines, element, setting)
        outlines.end_shape()
        return outlines.flatten_finely(np.array([matrix], float)).points

    def add_outline(self, outlines: Outlines, element: Element, setting: Setting) -> bool:
        """Add a shape, up to any damage. Say whether it was whole."""
        try:
            outlines.add(tag(element), geometry(element), setting.ruler)
        except ValueError:
            return False
        return True

    @contextmanager
    def entering(self, element: Element) -> Iterator[bool]:
        """Whether a referenced element may be drawn here. One that contains itself is left out inside."""
        self.count(1 + len(element))
        if element in self._open:
            self.scene.left_out["copy of something inside itself"] += 1
            yield False
            return
        self._open.add(element)
        yield True
        self._open.remove(element)

    def count(self, visits: int) -> None:
        self._visits += visits
        check_limits(elements=self._visits)

    def _draw(self, name: str, element: Element, setting: Setting, user: Element | None) -> None:
        if name in _GROUPS or name == "symbol":
            self._group(name, element, setting, user)
        elif name == "use":
            self._use(element, setting)
        elif name == "text":  # whose spans may be visible though it is not
            labels.add_text(self, element, setting)
        elif setting.style.visibility != "visible":
            return
        elif name in SHAPES:
            self._shape(element, setting)
        elif name == "image":
            self._image(element, setting)
        elif name == "flowRoot":
            labels.add_flowed_text(self, element, setting)
        else:
            labels.add_html(self, element, setting)

    def _group(self, name: str, element: Element, setting: Setting, user: Element | None) -> None:
        if name == "switch":
            chosen = [child for child in element if tag(child) in _DRAWABLE and _applies(child)]
            if len(chosen) > 1 and tag(chosen[0]) == "foreignObject":
                labels.add_html(self, chosen[0], setting, fallback=chosen[1])
            elif chosen:
                self.visit(chosen[0], setting)
            return
        if name in ("svg", "symbol"):
            port = setting.ruler.box(element)
            if user is not None:
                width, height = user.get("width"), user.get("height")
                port = Box(
                    *port[:2], setting.ruler.x(width, port.width), setting.ruler.y(height, port.height)
                )
            if min(port[2:]) <= 0:
                return
            if not overflows(element, self.document) and not self._measuring:
                setting = self.scene.through(port, setting)
            matrix, view = fit_view(element, port)
            setting = setting._replace(matrix=setting.matrix.transform(matrix), viewport=view)
        self.visit_children(element, setting)

    def _use(self, element: Element, setting: Setting) -> None:
        original = self.document.linked(element)
        if original is None:
            self.scene.left_out["copy of something that is not in the file (embed it)"] += 1
        elif self.document.contains(original, element):
            self.scene.left_out["copy of something inside itself"] += 1
        else:
            with self.entering(element) as allowed:
                if allowed:
                    self.visit(original, setting._replace(style=setting.style.as_context()), element)

    def _shape(self, element: Element, setting: Setting) -> None:
        style, scene = setting.style, self.scene
        painted = not self._measuring and (
            setting.shaping == NONE or scene.windows[setting.shaping].kind != "clip"
        )
        if painted and style.fill.startswith("url"):
            server = server_of(style.fill, self.document)
            if server is not None and tag(server) == "pattern":
                from robodraw.sources.svg.patterns import add_pattern

                setting = add_pattern(self, element, server, setting)
        if style.stroke_dasharray != "none" and length(element.get("pathLength")) > 0:
            stretch = distances_along(self.path_of(element, setting))[-1] / length(element.get("pathLength"))
            setting = setting._replace(
                style=setting.style._replace(dash_scale=stretch if math.isfinite(stretch) else 1)
            )
        if not self.add_outline(scene.outlines, element, setting):
            scene.left_out[DAMAGED] += 1
        scene.end_shape(setting)
        if painted and (style.marker_start or style.marker_mid or style.marker_end):
            add_markers(self, element, setting)

    def _image(self, element: Element, setting: Setting) -> None:
        if setting.shaping == NONE and not self._measuring:
            self.scene.left_out["embedded or linked image (plot it as a picture of its own)"] += 1
            return
        self.scene.left_out["image in a mask (all that lies under it is drawn)"] += 1
        self.scene.outlines.rectangle(setting.ruler.box(element))
        self.scene.end_shape(setting._replace(style=setting.style._replace(fill="white", stroke="none")))


def _applies(element: Element) -> bool:
    """Whether an element's conditions hold. robodraw has no extensions, but it does read HTML labels."""
    languages = [
        name.strip().partition("-")[0] for name in element.get("systemLanguage", LANGUAGE).split(",")
    ]
    return LANGUAGE in languages and element.get("requiredExtensions", "/xhtml").endswith("/xhtml")
