"""What a walk of an SVG finds: every visible shape with its style, place, window and layer."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Literal, NamedTuple

from fontTools.misc.transform import Identity, Transform

from robodraw.core.errors import RobodrawError
from robodraw.sources.svg.outlines import Outlines
from robodraw.sources.svg.style import Style
from robodraw.sources.svg.values import Box, Ruler

NONE = -1  # no window, or no layer
DAMAGED = "shape with damaged numbers, in whole or in part"

Role = Literal["shape", "letter", "area"]  # a letter keeps its stroke order, and an area has no outline


class Setting(NamedTuple):
    style: Style
    matrix: Transform  # to the page's pixels
    viewport: Box
    window: int = NONE  # that it is seen through
    shaping: int = NONE  # the window that it is a part of, instead of being drawn
    layer: int = NONE
    role: Role = "shape"

    @property
    def ruler(self) -> Ruler:
        return Ruler(self.viewport, self.style.font_size)

    @property
    def scale(self) -> float:
        """Pixels of the page to a user unit."""
        a, b, c, d, _, _ = self.matrix
        return math.sqrt(abs(a * d - b * c))


class Window(NamedTuple):
    """A clip path, a viewport or a mask: the shapes that are `shaping` it say what it lets through."""

    around: int
    kind: Literal["clip", "luminance", "alpha"] = "clip"


@dataclass(frozen=True)
class FileLayer:
    label: str
    id: str
    parent: int
    marked: bool = False  # by the program that wrote it, rather than being just a group
    is_pen: bool = False  # in a plan that robodraw saved


class Scene:
    """Shape `i` of `outlines` has the setting numbered `shapes[i]`."""

    def __init__(self) -> None:
        self.outlines = Outlines()
        self.shapes: list[int] = []
        self.settings: dict[Setting, int] = {}
        self.windows: list[Window] = []
        self.layers: list[FileLayer] = []
        self.left_out: Counter[str] = Counter()
        self.refusals: dict[int, RobodrawError] = {}  # by layer; they count only if it is drawn
        self._last: Setting | None = None

    def end_shape(self, setting: Setting) -> None:
        self.outlines.end_shape()
        if setting is self._last:  # which saves hashing it
            self.shapes.append(self.shapes[-1])
        else:
            self.shapes.append(self.settings.setdefault(setting, len(self.settings)))
            self._last = setting

    def new_window(self, window: Window) -> int:
        self.windows.append(window)
        return len(self.windows) - 1

    def through(self, box: Box, setting: Setting, matrix: Transform = Identity) -> Setting:
        """The setting for what is seen only inside a rectangle."""
        window = self.new_window(Window(setting.window))
        self.outlines.rectangle(box)
        self.end_shape(Setting(Style(), setting.matrix.transform(matrix), box, shaping=window))
        return setting._replace(window=window)
