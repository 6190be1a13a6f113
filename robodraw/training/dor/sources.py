"""Which strokes the networks learn from, and in what proportions."""

import logging
import os
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.random import Generator

from robodraw.core.errors import RobodrawError
from robodraw.core.options import Script
from robodraw.training.dor import synthesis
from robodraw.training.dor.synthesis import Strokes
from robodraw.training.order.examples import (
    TOO_LARGE,
    OrderExample,
    load_examples,
    make_examples,
    save_examples,
)
from robodraw.training.readers import FORMATS, is_one_drawing, read_files, stroke_files
from robodraw.training.strokes import select

log = logging.getLogger(__name__)

# A file joins the source that its name starts with. Files of any other name share the source "own".
SOURCES: dict[str, tuple[Script, float]] = {
    "pendigits": ("latin", 0.14),
    "omniglot": ("auto", 0.06),
    "detexify": ("latin", 0.1),
    "quickdraw": ("sketch", 0.07),
    "kanjivg": ("cjk", 0.29),
    "tomoe": ("cjk", 0.09),
    "unipen": ("latin", 0.6),
    "casia": ("cjk", 0.6),
    "own": ("auto", 0.6),
}
SYNTHETIC = {"letters": (synthesis.letter, 0.21), "words": (synthesis.word, 0.04)}
JAPANESE = ("kanjivg", "tomoe")
CHUNK = 5000  # examples in a file of the cache


@dataclass(frozen=True)
class StrokeSource:
    name: str
    script: Script
    share: float
    draw: Callable[[Generator], Strokes]
    stamp: str = ""  # changes when the files do


def source_name(file: Path) -> str:
    if is_one_drawing(file):
        return "own"
    if ".pot" in file.name.lower():
        return "casia"
    return next((name for name in SOURCES if file.name.lower().startswith(name)), "own")


def find_sources(paths: Sequence[Path], synthetic: bool) -> list[StrokeSource]:
    files: dict[str, list[Path]] = defaultdict(list)
    for path in paths:
        if not stroke_files(path) or not path.exists():
            raise RobodrawError(f"There are no stroke files at {path}; give {FORMATS}.")
        for file in stroke_files(path):
            files[source_name(file)].append(file)
    sources = [_recorded(name, found) for name, found in sorted(files.items())]
    if synthetic:
        sources += [StrokeSource(name, "latin", share, draw) for name, (draw, share) in SYNTHETIC.items()]
    return sources


def _recorded(name: str, files: list[Path]) -> StrokeSource:
    @cache
    def drawer() -> Callable[
        [Generator], Strokes
    ]:  # a resumed run finds its examples made, and reads nothing
        drawings = [record.strokes for record in select(read_files(files), "train")]
        if not drawings:
            raise RobodrawError(f"{files[0]} has no drawings in its train split; leave it out.")
        if name in JAPANESE:
            return synthesis.Characters(drawings).make
        return lambda rng: drawings[rng.integers(len(drawings))]

    stamp = str([(file.name, file.stat().st_size) for file in files])
    return StrokeSource(name, *SOURCES[name], lambda rng: drawer()(rng), stamp)


def gather(
    sources: Sequence[StrokeSource], count: int, seed: int, folder: Path
) -> Iterator[tuple[Script, OrderExample]]:
    """About `count` examples, made or read back. Under torchrun each process has its own share."""
    rank, processes = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    total = sum(source.share for source in sources)
    for source in sources:
        wanted = max(round(count * source.share / total / processes), 1)
        for start in range(0, wanted, CHUNK):
            size = min(CHUNK, wanted - start)
            key = zlib.crc32(str((source.name, source.stamp, seed, rank, start, size)).encode())
            path = folder / f"{source.name}-{key:08x}.safetensors"
            if not path.exists():
                log.info("Making examples from %s: %d of %d.", source.name, start + size, wanted)
                examples = make_examples(source.draw, source.script, size, np.random.default_rng(key))
                if not examples:
                    raise RobodrawError(f"The drawings in {source.name} are {TOO_LARGE}")
                save_examples(path, examples)
            yield from ((source.script, example) for example in load_examples(path))
