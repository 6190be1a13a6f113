"""Clip paths and masks, as windows of the scene."""

from typing import TYPE_CHECKING, cast
from xml.etree.ElementTree import Element

from fontTools.misc.transform import Identity

from robodraw.sources.svg.document import tag
from robodraw.sources.svg.outlines import SHAPES
from robodraw.sources.svg.scene import NONE, Setting, Window
from robodraw.sources.svg.style import declared, style_at
from robodraw.sources.svg.values import RELATIVE, region

if TYPE_CHECKING:
    from robodraw.sources.svg.tree import TreeWalker

_MASK_REGION = {"x": "-10%", "y": "-10%", "width": "120%", "height": "120%"}


def clipped(tree: "TreeWalker", element: Element, reference: str, setting: Setting) -> Setting | None:
    """The setting seen through a `clip-path`; None if that hides everything."""
    clip = tree.document.named(reference)
    if clip is None or tag(clip) != "clipPath":
        if reference not in ("none", "inherit"):
            tree.scene.left_out["clip path that is missing, or a CSS shape (its shapes are drawn whole)"] += 1
        return setting
    own, units = declared(clip), Identity
    with tree.entering(clip) as allowed:
        if not allowed:
            return setting
        if (outer := clipped(tree, element, own.get("clip-path", "none"), setting)) is None:
            return None
        if clip.get("clipPathUnits") == RELATIVE:
            if (box := tree.bounds(element, setting)) is None:
                return None
            units = box.from_unit_square
        matrix = setting.matrix.transform(tree.transform(clip, own, setting)).transform(units)
        key = clip, matrix, outer.window
        if key not in tree.known:
            tree.known[key] = window = tree.scene.new_window(Window(outer.window))
            inside = Setting(style_at(clip, tree.document), matrix, setting.viewport, NONE, window)
            for child in clip:
                original = tree.document.linked(child) if tag(child) == "use" else child
                if original is not None and tag(original) in SHAPES | {"text", "use"}:
                    tree.visit(child, inside)
        return setting._replace(window=cast(int, tree.known[key]))


def masked(tree: "TreeWalker", element: Element, reference: str, setting: Setting) -> Setting | None:
    """The setting seen through a `mask`; None if that hides everything."""
    mask = tree.document.named(reference)
    if mask is None or tag(mask) != "mask":
        if reference not in ("none", "inherit"):
            tree.scene.left_out["mask that is missing (its shapes are drawn whole)"] += 1
        return setting
    own = declared(mask)
    with tree.entering(mask) as allowed:
        if not allowed:
            return setting
        relative = mask.get("maskUnits") != "userSpaceOnUse", mask.get("maskContentUnits") == RELATIVE
        box = tree.bounds(element, setting) if any(relative) else setting.viewport
        outer = masked(tree, element, own.get("mask", "none"), setting)
        if box is None or outer is None:
            return None
        extent = region(_MASK_REGION | mask.attrib, setting.ruler, box if relative[0] else None)
        matrix = setting.matrix.transform(box.from_unit_square) if relative[1] else setting.matrix
        key = mask, matrix, extent, outer.window
        if key not in tree.known:
            around = tree.scene.through(extent, outer).window
            alpha = own.get("mask-type") == "alpha"
            tree.known[key] = window = tree.scene.new_window(
                Window(around, "alpha" if alpha else "luminance")
            )
            tree.visit_children(
                mask, Setting(style_at(mask, tree.document), matrix, setting.viewport, NONE, window)
            )
        return setting._replace(window=cast(int, tree.known[key]))
