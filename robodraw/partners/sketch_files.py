"""A sketchbook on disk: SVGs and pictures of whole drawings, or Quick, Draw! files, by subject."""

import difflib
import functools
import gzip
import json
import re
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from robodraw.core.context import Context
from robodraw.core.drawing import Drawing, Points
from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.core.storage import bundled
from robodraw.graph import extract
from robodraw.layout import choose_sheet, context_for
from robodraw.machine.space import fitted
from robodraw.pipeline import reference_profile
from robodraw.planners.continuation.sketch import Sketch, lines_through_junctions
from robodraw.sources import open_source

MOST_SKETCHES = 60  # a subject; more are slower to search and hardly better
QUICK_DRAW = (".ndjson", ".jsonl", ".bin")
QUICK_DRAW_ARRAYS = (".npy", ".npz")
PHONE_PICTURES = (".heic", ".heif")
_WORD = re.compile(rb'"(?:word|label)"\s*:\s*"([^"]*)"')
_BINARY_HEADER = struct.Struct("<Q2s?IH")  # key, country, recognised, time, strokes


class Sketchbook:
    """Drawings by subject. Pictures are read when their subject is first wanted."""

    def __init__(self, path: Path, files: list[Path]) -> None:
        self._path = path
        self._pictures: dict[str, list[Path]] = {}
        self._sketches: dict[str, list[Sketch]] = {}
        for file in files:
            if _suffix(file) in QUICK_DRAW:
                self._read_quick_draw(file)
            else:
                self._pictures.setdefault(self._subject_of(file), []).append(file)
        self.subjects = sorted({*self._pictures, *self._sketches})
        if not self.subjects:
            raise RobodrawError(
                f"{path} holds no drawings; give a folder of SVGs or pictures, or Quick, Draw! .ndjson or"
                " .bin files (not .npy or .npz)."
            )

    def find(self, subject: str) -> str:
        """The sketchbook's name for what a person typed."""
        name = _plain(subject)
        for spelling in (name, name.removeprefix("a ").removeprefix("an "), name.removesuffix("s")):
            if spelling in self.subjects:
                return spelling
        close = [known for known in self.subjects if name and name in known]
        close = close or difflib.get_close_matches(name, self.subjects, cutoff=0.7) or self.subjects[:60]
        raise RobodrawError(
            f"The sketchbook has no {subject!r}; try {', '.join(close)}, or bring drawings of it with"
            " --sketchbook, in a folder of that name."
        )

    def sketches(self, subject: str) -> list[Sketch]:
        if subject in self._pictures:
            read = [_read_picture(file) for file in self._pictures[subject][:MOST_SKETCHES]]
            self._sketches.setdefault(subject, []).extend(read)
            del self._pictures[subject]
        return self._sketches[subject]

    def _subject_of(self, file: Path) -> str:
        """Its folder, or else its name without a number: `cat/sitting.svg`, `cat-2.png`."""
        folders = file.relative_to(self._path).parts[:-1]
        if folders and _suffix(file) not in QUICK_DRAW:
            return _plain(folders[0])
        name = _plain(Path(file.name.removesuffix(".gz")).stem)
        name = re.sub(
            r"^full (binary|raw|simplified) |^(img|dsc|pxl|image|scan)(?![a-z]).*|[\d ()]+$", "", name
        )
        return name or _plain(file.parent.name)

    def _read_quick_draw(self, file: Path) -> None:
        try:
            for subject, strokes in self._binary(file) if _suffix(file) == ".bin" else self._ndjson(file):
                if not np.isfinite(np.concatenate(strokes)).all() or not all(map(len, strokes)):
                    raise ValueError
                if np.ptp(np.concatenate(strokes), axis=0).any():
                    self._sketches.setdefault(subject, []).append(Sketch(strokes))
        except (OSError, EOFError, zlib.error, struct.error, ValueError, KeyError, TypeError) as error:
            raise RobodrawError(
                f"{file} is damaged or is not a Quick, Draw! file; download it again, or take it away."
            ) from error

    def _is_full(self, subject: str) -> bool:
        return len(self._sketches.get(subject, ())) >= MOST_SKETCHES

    def _ndjson(self, file: Path) -> Iterator[tuple[str, list[Points]]]:
        """The published files are very long, so a line is parsed only while its subject needs drawings."""
        with gzip.open(file) if file.suffix.lower() == ".gz" else file.open("rb") as lines:
            for line in lines:
                word = _WORD.search(line)
                subject = _plain(json.loads(b'"%s"' % word[1])) if word else self._subject_of(file)
                if line.strip() and not self._is_full(subject):
                    entry = json.loads(line)
                    if "drawing" not in entry or entry.get("recognized", True):
                        yield (
                            subject,
                            [np.column_stack([x, y]).astype(float) for x, y, *_ in entry["drawing"]],
                        )

    def _binary(self, file: Path) -> Iterator[tuple[str, list[Points]]]:
        subject = self._subject_of(file)
        with file.open("rb") as stream:
            while not self._is_full(subject) and (header := stream.read(_BINARY_HEADER.size)):
                _, _, recognised, _, count = _BINARY_HEADER.unpack(header)
                strokes = []
                for _ in range(count):
                    (length,) = struct.unpack("<H", stream.read(2))
                    strokes.append(np.frombuffer(stream.read(2 * length), np.uint8).reshape(2, length).T)
                if recognised:
                    yield subject, [stroke.astype(float) for stroke in strokes]


def open_sketchbook(path: Path | str | None = None) -> Sketchbook:
    """The user's sketchbook, or else the built-in one. It is read again only after its files change."""
    path = Path(path or bundled("sketchbook")).expanduser().resolve()
    if not path.exists():
        raise RobodrawError(f"There is no sketchbook at {path}; check the path, or leave out --sketchbook.")
    if path.is_file():
        files = [] if _suffix(path) in QUICK_DRAW_ARRAYS else [path]
    else:
        suffixes = {".svg", ".svgz", *QUICK_DRAW, *PHONE_PICTURES, *Image.registered_extensions()}
        files = [file for file in sorted(path.rglob("*")) if _suffix(file) in suffixes and file.is_file()]
        files = [file for file in files if not any(p.startswith(".") for p in file.relative_to(path).parts)]
    return _open_once(path, tuple((file, file.stat().st_mtime_ns) for file in files))


@functools.lru_cache(maxsize=4)
def _open_once(path: Path, written: tuple[tuple[Path, int], ...]) -> Sketchbook:
    return Sketchbook(path, [file for file, _ in written])


def reference_context(frame: tuple[float, float], options: PlanOptions) -> Context:
    """For a picture that fills the reference machine's sheet."""
    profile = reference_profile()
    sheet = choose_sheet(profile, options, as_taught=False)
    return context_for(fitted(frame, sheet.size, options), sheet, profile, options)


def _read_picture(file: Path) -> Sketch:
    parts: list[Points] = []
    options = PlanOptions(style="lines")
    source = open_source(file, reference_profile(), options)
    for layer in source.layers(reference_context(source.size, options)):
        content = layer.content
        parts += (
            content.strokes if isinstance(content, Drawing) else lines_through_junctions(extract(content))
        )
    if not parts or not np.ptp(np.concatenate(parts), axis=0).any():
        raise RobodrawError(f"No lines were found in {file}; take it out of the sketchbook.")
    return Sketch(parts)


def _suffix(file: Path) -> str:
    return Path(file.name.lower().removesuffix(".gz")).suffix


def _plain(name: str) -> str:
    return " ".join(re.split(r"[\s_-]+", name.casefold())).strip()
