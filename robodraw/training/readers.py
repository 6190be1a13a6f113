"""Stroke files: SVG, robodraw's JSON, ndjson (ours and Quick, Draw!'s), UNIPEN and CASIA .pot."""

import gzip
import json
import re
import struct
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from robodraw.core.context import Context
from robodraw.core.drawing import Drawing, MoveCosts, Points
from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.training.strokes import Record, with_test_split

SUFFIXES = {".ndjson", ".jsonl", ".pot", ".unipen", ".dat"}  # of files that hold many drawings
FORMATS = "SVG, robodraw's JSON, ndjson, UNIPEN or CASIA .pot strokes"
SVG_PEN = 1 / 500  # of an SVG's longer side; it sets how finely curves are followed


def read_records(path: Path) -> list[Record]:
    """Every drawing in a file, which may be gzipped, or in all the stroke files under a folder."""
    return read_sets([path])[path]


def read_sets(paths: Sequence[Path]) -> dict[Path, list[Record]]:
    """The drawings at each path. Several files of one drawing each make one set, named by their folder."""
    loose = [path for path in paths if len(paths) > 1 and is_one_drawing(path)]
    files: dict[Path, list[Path]] = defaultdict(list)
    for path in paths:
        files[path.parent if path in loose else path] += stroke_files(path)
    sets = {path: read_files(found) for path, found in files.items()}
    for path, records in sets.items():
        if not records:
            raise RobodrawError(f"{path} holds no drawings; give {FORMATS}.")
    return sets


def read_files(files: Iterable[Path]) -> list[Record]:
    """A test split is kept for each file of many drawings, and for each folder of single ones."""
    sets: dict[Path, list[Record]] = defaultdict(list)
    for file in files:
        if is_one_drawing(file):
            sets[file.parent].append(_one_drawing(file))
        else:
            sets[file] += _read_file(file)
    return [record for records in sets.values() for record in with_test_split(records)]


def stroke_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = (file for file in sorted(path.rglob("*")) if file.is_file() and not file.name.startswith("."))
    return [file for file in files if _suffix(file) in SUFFIXES or is_one_drawing(file)]


def is_one_drawing(path: Path) -> bool:
    """An SVG, or JSON as `robodraw trace` writes it. Other JSON may be ndjson, or nothing of ours."""
    if not path.is_file():
        return False
    if path.suffix.lower() == ".json":
        return re.search(rb'"strokes"\s*:\s*\[', path.read_bytes()) is not None
    return path.suffix.lower() in (".svg", ".svgz")


def _one_drawing(path: Path) -> Record:
    """Strokes in the file's order and direction, whatever their colours and whatever covers them."""
    from robodraw.pipeline import reference_profile
    from robodraw.sources import open_source

    options = PlanOptions.parse(pens="1", see_through=True)
    source = open_source(path, reference_profile(), options)
    costs = MoveCosts(1, 1, 1, 0, 0)  # nothing is planned
    layers = source.layers(Context(SVG_PEN * max(source.size), (0, 0), costs, options=options))
    strokes = [
        stroke for layer in layers if isinstance(layer.content, Drawing) for stroke in layer.content.strokes
    ]
    if not strokes:
        raise RobodrawError(f"{path} holds no strokes; give a drawing made of paths.")
    return Record(strokes, path.name, path.stem)


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _read_file(path: Path) -> Iterator[Record]:
    try:
        data = gzip.decompress(path.read_bytes()) if path.suffix.lower() == ".gz" else path.read_bytes()
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or "it is damaged or cut short"
        raise RobodrawError(f"Cannot read {path}: {cause}; check the file.") from error
    if _suffix(path) == ".pot":
        return _casia(path, data)
    lines = data.decode("utf-8-sig", errors="replace").split("\n")
    return _ndjson(path, lines) if _suffix(path) in (".ndjson", ".jsonl", ".json") else _unipen(path, lines)


def _malformed(path: Path, position: str, fault: str) -> RobodrawError:
    return RobodrawError(f"{path}, {position}: {fault}; mend or remove that record.")


def _ndjson(path: Path, lines: list[str]) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            entry = json.loads(line)
        except ValueError as error:
            raise _malformed(path, f"line {number}", "this is not JSON") from error
        try:
            strokes = [np.array(stroke[:2], float).T for stroke in entry["drawing"]]  # a third row is time
            if not strokes or not all(map(_is_stroke, strokes)):
                raise ValueError
        except (KeyError, TypeError, ValueError) as error:
            fault = '"drawing" must be a list of strokes, each [[x...], [y...]] of equal length'
            raise _malformed(path, f"line {number}", fault) from error
        if entry.get("split") not in (None, "train", "validation", "test"):
            raise _malformed(path, f"line {number}", '"split" must be train, validation or test')
        name = entry.get("id") or entry.get("key_id") or f"{path.name}:{number}"
        label = entry.get("label") or entry.get("word") or ""
        yield Record(strokes, str(name), str(label), entry.get("writer"), entry.get("split"))


def _is_stroke(stroke: Points) -> bool:
    return stroke.ndim == 2 and stroke.shape[1] == 2 and len(stroke) > 0 and bool(np.isfinite(stroke).all())


def _casia(path: Path, data: bytes) -> Iterator[Record]:
    start = 0
    while start < len(data):
        size, tag, count = struct.unpack("<H4sH", data[start : start + 8].ljust(8, b"\0"))
        if size < 12 or size % 4 or start + size > len(data):
            raise _malformed(path, f"byte {start}", "the record is cut short or its size is wrong")
        pairs = np.frombuffer(data, "<i2", (size - 8) // 2, start + 8).reshape(-1, 2)
        ends = np.flatnonzero((pairs == (-1, 0)).all(axis=1))
        strokes = [part[:-1].astype(float) for part in np.split(pairs, ends + 1)[:-1] if len(part) > 1]
        if pairs[-1].tolist() != [-1, -1] or len(ends) != count or not strokes:
            raise _malformed(path, f"byte {start}", f"the record does not hold the {count} strokes it states")
        # Releases differ in the tag's byte order and nothing tells which, so the label stays a code.
        yield Record(strokes, f"{path.name}:{start}", tag.strip(b"\0").hex(), path.stem)
        start += size


def _unipen(path: Path, lines: list[str]) -> Iterator[Record]:
    """A `.SEGMENT` names its components by number; one that gives none takes those that follow it."""
    components: list[tuple[bool, list[list[float]]]] = []  # pen down?, points
    segments: list[tuple[int, list[str], int, str | None]] = []  # line, fields, components so far, writer
    axes, writer, keyword, fresh, bases = ["X", "Y"], None, "", False, {0: 0}
    for number, line in enumerate(lines, 1):
        fields = line.split()
        if fields and re.fullmatch(r"\.[A-Z_0-9]+", fields[0]):
            keyword, fields, fresh = fields[0], fields[1:], True
            if keyword == ".COORD":
                axes = fields
            elif keyword == ".WRITER_ID":
                writer = " ".join(fields)
            elif keyword == ".START_SET":  # numbering starts again
                bases[number] = len(components)
            elif keyword == ".SEGMENT":
                segments.append((number, line.split(maxsplit=4)[1:], len(components), writer))
        if fields and keyword in (".PEN_DOWN", ".PEN_UP"):
            if fresh:  # an empty component has no number
                components.append((keyword == ".PEN_DOWN", []))
                fresh = False
            try:
                components[-1][1].append([float(fields[axes.index("X")]), -float(fields[axes.index("Y")])])
            except (ValueError, IndexError) as error:
                raise _malformed(path, f"line {number}", f"expected numbers for {' '.join(axes)}") from error
    following = [segment[2] for segment in segments[1:]] + [len(components)]
    for (number, fields, first, writer), last in zip(segments, following, strict=False):
        base = bases[max(line for line in bases if line < number)]
        try:
            named = len(fields) > 1 and fields[1] != "?"
            parts = _delineated(fields[1], components[base:]) if named else components[first:last]
            strokes = [np.array(points) for down, points in parts if down]
            if not strokes or not all(map(_is_stroke, strokes)):
                raise ValueError
        except (ValueError, IndexError) as error:
            raise _malformed(path, f"line {number}", "the segment names ink that the file lacks") from error
        label = fields[3].strip().removeprefix('"').removesuffix('"') if len(fields) > 3 else ""
        yield Record(strokes, f"{path.name}:{number}", label, writer)


def _delineated(
    delineation: str, components: list[tuple[bool, list[list[float]]]]
) -> Iterator[tuple[bool, list[list[float]]]]:
    """`2-4,7:10-7:30` is components 2 to 4, then points 10 to 30 of component 7."""
    for span in delineation.split(","):
        first, _, first_point = span.split("-")[0].partition(":")
        last, _, last_point = span.split("-")[-1].partition(":")
        for index in range(int(first), int(last) + 1):
            down, points = components[index]
            start = int(first_point) if first_point and index == int(first) else 0
            end = int(last_point) + 1 if last_point and index == int(last) else None
            yield down, points[start:end]
