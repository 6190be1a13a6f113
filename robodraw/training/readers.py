"""Stroke files: ndjson (ours and Quick, Draw!'s, raw or simplified), UNIPEN and CASIA .pot."""

import gzip
import json
import re
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from robodraw.core.drawing import Points
from robodraw.core.errors import RobodrawError
from robodraw.training.strokes import Record

SUFFIXES = {".ndjson", ".jsonl", ".pot", ".unipen", ".dat"}


def read_records(path: Path) -> list[Record]:
    """Every drawing in a file, which may be gzipped, or in all the stroke files under a folder."""
    records = [record for file in stroke_files(path) for record in _read_file(file)]
    if not records:
        raise RobodrawError(f"{path} holds no drawings; give ndjson, UNIPEN or CASIA .pot strokes.")
    return records


def stroke_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(file for file in path.rglob("*") if file.is_file() and _suffix(file) in SUFFIXES)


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
