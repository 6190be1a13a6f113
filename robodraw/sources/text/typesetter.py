"""What sets a sheet's text: the fonts at hand, the options, and the row that fills in its fields."""

import itertools
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.sources.text.designed import BUILT_IN, built_in
from robodraw.sources.text.font import Font
from robodraw.sources.text.installed import OUTLINE_SUFFIXES, find_installed
from robodraw.sources.text.rows import Row
from robodraw.sources.text.writing import FontWriter

log = logging.getLogger(__name__)

_GENERIC_FAMILIES = {
    "cursive",
    "serif",
    "sans-serif",
    "sans",
    "monospace",
    "fantasy",
    "system-ui",
    "ui-sans-serif",
}
_LIKE_SCRIPT = re.compile(r"cursive|script|chancery|calligra|roundhand|handwriting")

# Makes a font from a TTF or OTF file and the number of a face in it. It needs a planner, so it is handed in.
TraceFont = Callable[[Path, int, PlanOptions], Font]


@dataclass(frozen=True)
class Typesetter:
    """`dataclasses.replace` gives that of another row, which shares the fonts that are loaded."""

    options: PlanOptions
    trace_font: TraceFont | None = None
    row: Row | None = None
    _fonts: dict[str, Font] = field(default_factory=dict)  # by the families that were asked for
    _writers: dict[Font, FontWriter] = field(default_factory=dict, init=False)

    def writer(self, families: str = "") -> FontWriter:
        """In `--font`, or else in the first of a CSS list of font families that is at hand."""
        wanted = self.options.font or families
        if wanted not in self._fonts:
            self._fonts[wanted] = self._chosen(wanted) if self.options.font else self._by_family(wanted)
        font = self._fonts[wanted]
        if font not in self._writers:
            # By the row's words, not its number, so that a sheet is the same when written again alone.
            words = "" if self.row is None else "\n".join(self.row.cells.values())
            self._writers[font] = FontWriter(font, f"{self.options.seed} {words}")
        return self._writers[font]

    def _chosen(self, name: str) -> Font:
        if Path(name).suffix.lower() in (*OUTLINE_SUFFIXES, ".svg", ".json"):
            return self._from_file(Path(name).expanduser())
        if font := self._named(name):
            return font
        if Path(name).suffix and Path(name).is_file():  # such as a .woff, which FreeType reads too
            return self._from_file(Path(name))
        from robodraw.sources.text.hand import hand_names

        raise RobodrawError(
            f"There is no font or hand named {name}; use {', '.join([*BUILT_IN, *hand_names()])}, the name of"
            " an installed font, or an SVG, TTF or OTF file."
        )

    def _by_family(self, families: str) -> Font:
        names = [bare for name in families.split(",") if (bare := name.strip(" '\""))]
        specific = list(itertools.takewhile(lambda name: name.lower() not in _GENERIC_FAMILIES, names))
        for name in specific:
            if font := self._named(name):
                return font
        stand_in = "script" if _LIKE_SCRIPT.search(families.lower()) else "print"
        if specific:
            log.warning("The font %s is not installed; its text is written in %s.", specific[0], stand_in)
        return built_in(stand_in)

    def _named(self, name: str) -> Font | None:
        if name.lower() in BUILT_IN:
            return built_in(name.lower())
        from robodraw.sources.text.hand import find_hand

        found = (hand, 0) if (hand := find_hand(name)) else find_installed(name)
        return self._from_file(*found) if found else None

    def _from_file(self, path: Path, face: int = 0) -> Font:
        if not path.is_file():
            raise RobodrawError(f"There is no font file {path}; check its name.")
        if path.suffix.lower() == ".json":
            from robodraw.sources.text.hand import read_hand

            return read_hand(path).font(path.stem)
        if path.suffix.lower() == ".svg":
            from robodraw.sources.text.svg_font import read_svg_font

            return read_svg_font(path)
        if self.trace_font is None:
            raise RobodrawError(
                f"{path.name} has outlines, which cannot be traced here; use print or script."
            )
        return self.trace_font(path, face, self.options)
