"""CPU time and memory of `robodraw trace` on large SVG files, each as a whole process.

python -m benchmarks.svg [circles:20000 polygon:2000 paths:1000000 FILE.svg ...] [-- TRACE OPTIONS]
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

PAGE = np.array([297, 210])
DEFAULT = ["circles:2000", "circles:20000", "polygon:2000", "polygon:20000", "paths:100000", "paths:1000000"]
_random = np.random.default_rng(0)


def circles(count: int) -> Iterator[str]:
    """White discs of 2 to 20 mm radius, which hide each other."""
    for (x, y), r in zip(
        _random.uniform(20, PAGE - 20, (count, 2)), _random.uniform(2, 20, count), strict=True
    ):
        yield f'<circle cx="{x:.3f}" cy="{y:.3f}" r="{r:.3f}" fill="white"/>'


def polygon(count: int) -> Iterator[str]:
    """One filled polygon through random points, over a hundred lines."""
    yield from (f'<path d="M5 {5 + 2 * row}H292"/>' for row in range(100))
    points = " ".join(f"{x:.3f},{y:.3f}" for x, y in _random.uniform(20, PAGE - 20, (count, 2)))
    yield f'<polygon points="{points}" fill="grey"/>'


def paths(count: int) -> Iterator[str]:
    """Lines up to 3 mm long."""
    for (x, y), (dx, dy) in zip(
        _random.uniform(5, PAGE - 5, (count, 2)), _random.uniform(-2, 2, (count, 2)), strict=True
    ):
        yield f'<path d="M{x:.3f} {y:.3f}L{x + dx:.3f} {y + dy:.3f}"/>'


KINDS: dict[str, Callable[[int], Iterator[str]]] = {"circles": circles, "polygon": polygon, "paths": paths}


def write(name: str, path: Path) -> Path:
    kind, _, count = name.partition(":")
    with path.open("w") as file:
        file.write(
            '<svg xmlns="http://www.w3.org/2000/svg" width="297mm" height="210mm" viewBox="0 0 297 210"'
        )
        file.write(' fill="none" stroke="black">')
        file.writelines(f"{line}\n" for line in KINDS[kind](int(count)))
        file.write("</svg>")
    return path


def main(arguments: list[str]) -> None:
    split = arguments.index("--") if "--" in arguments else len(arguments)
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments[:split] or DEFAULT:
            source = Path(name) if name.endswith(".svg") else write(name, Path(folder, "in.svg"))
            command = [
                sys.executable,
                "-m",
                "robodraw",
                "trace",
                str(source),
                "-o",
                f"{folder}/out.gcode",
                "--json",
            ]
            with subprocess.Popen([*command, *arguments[split + 1 :]], stdout=subprocess.PIPE) as run:
                usage = os.wait4(run.pid, 0)[2]
                result = json.loads(run.communicate()[0])
            print(
                f"{name}: {usage.ru_utime + usage.ru_stime:.2f} CPU s, {usage.ru_maxrss / 1e6:.2f} GB,"
                f" {result['strokes']} strokes, {result['ink_mm'] / 1000:.1f} m of ink"
            )


if __name__ == "__main__":
    main(sys.argv[1:])
