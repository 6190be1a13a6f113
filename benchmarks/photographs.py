"""Shade photographs through the command line, and judge their likeness, machine time and planning time."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import skimage.data

from benchmarks.common import parser, use_shared

FURTHER = (
    "camera.png",
    "coins.png",
    "motorcycle_left.png",
    "retina.jpg",
    "clock_motion.png",
    "brick.png",
    "ihc.png",
)


def main():
    arguments = parser(__doc__)
    arguments.add_argument(
        "--style", default="auto", choices=["auto", "sketch", "flow", "stipple", "unbroken", "spiral"]
    )
    arguments.add_argument("--further", action="store_true", help="scikit-image's other samples instead")
    arguments, trace_options = arguments.parse_known_args()
    shared = use_shared(arguments)
    from judge import gcode, lines

    samples = Path(skimage.data.__file__).parent
    pictures = (
        [samples / name for name in FURTHER]
        if arguments.further
        else sorted((shared / "pictures/photos").iterdir())
    )
    print(
        "| Photograph | Tone | Detail | Machine s | Strokes | Planning CPU s | Wall s |\n" + "|---" * 7 + "|"
    )
    for path in pictures:
        with tempfile.TemporaryDirectory() as scratch:
            out = Path(scratch, "out.gcode")
            command = [
                Path(sys.executable).with_name("robodraw"),
                "trace",
                path,
                "-o",
                out,
                "--style",
                arguments.style,
            ]
            cpu, wall = sum(os.times()[2:4]), time.perf_counter()
            subprocess.run([*command, *trace_options], check=True, capture_output=True)
            cpu, wall = sum(os.times()[2:4]) - cpu, time.perf_counter() - wall
            plot = gcode.read(out.read_text())
        picture = lines.on_white(path)
        drawn = lines.to_picture(plot.strokes, picture.size)
        tone, detail = lines.likeness(drawn, picture, lines.PEN_MM / lines.mm_per_pixel(picture.size))
        likeness = f"{tone:.3f} | {detail:.3f}"
        print(f"| {path.stem} | {likeness} | {plot.seconds:.0f} | {len(drawn)} | {cpu:.1f} | {wall:.1f} |")


if __name__ == "__main__":
    main()
