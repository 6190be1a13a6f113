"""Time on the machine and fidelity, beside the peer, both read by the judge.

python -m benchmarks.machine_time [--methods fast dor] [--peer-python PATH] [--peer-gcode FOLDER]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import parser, use_shared
from robodraw.core.options import PlanOptions
from robodraw.export import export
from robodraw.machine.profile import REFERENCE, load_profile
from robodraw.pipeline import plan_source

SVGS = ["vp_7k_lines", "vp_multi_skull", "vsk_quick_draw"]
COLUMNS = "{:<24}{:<8}{:>9}{:>9}{:>10}{:>10}{:>8}{:>10}"


def peer_gcode(picture, arguments, scratch):
    path = (arguments.peer_gcode or scratch) / f"{picture.stem}.gcode"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run([arguments.peer_python, arguments.shared / "judge/peer.py", picture, path], check=True)
    return path.read_text()


def our_gcode(picture, options, scratch):
    export(plan_source(picture, load_profile(REFERENCE), options), scratch / "robodraw.gcode")
    return (scratch / "robodraw.gcode").read_text()


def judged(text, picture):
    """Seconds, strokes, ink, travel, recall and precision. An SVG has no pixels to compare with."""
    from judge import gcode, lines

    plot, fidelity = gcode.read(text), (np.nan, np.nan)
    if picture.suffix != ".svg":
        image = lines.on_white(picture)
        fidelity = lines.fidelity(lines.to_picture(plot.strokes, image.size), image)
    return [plot.seconds, len(plot.strokes), plot.ink_mm, plot.travel_mm, *fidelity]


def show(name, who, row):
    shares = ("" if np.isnan(share) else f"{share:.4f}" for share in row[4:])
    print(
        COLUMNS.format(name, who, f"{row[0]:.1f}", *(f"{value:.0f}" for value in row[1:4]), *shares),
        flush=True,
    )


def compare(pictures, contenders, arguments, scratch):
    print(COLUMNS.format("", "", "seconds", "strokes", "ink mm", "travel mm", "recall", "precision"))
    rows = {who: [] for who in ["peer", *contenders]}
    for picture in pictures:
        for who, found in rows.items():
            if who == "peer":
                text = peer_gcode(picture, arguments, scratch)
            else:
                text = our_gcode(picture, contenders[who], scratch)
            found.append(judged(text, picture))
            show(picture.stem, who, found[-1])
    totals = {
        who: np.sum(found, axis=0) / [1, 1, 1, 1, len(found), len(found)] for who, found in rows.items()
    }
    for who, total in totals.items():
        show("all", who, total)
    for who in contenders:
        sooner, travel = totals["peer"][0] / totals[who][0], totals[who][3] / totals["peer"][3] - 1
        print(f"{who}: {sooner:.3f}x sooner than the peer, with {travel:+.1%} travel\n")


def main():
    options = parser(__doc__.splitlines()[0])
    options.add_argument("--methods", nargs="*", default=["fast", "dor"], help="for the line art")
    options.add_argument("--peer-python", default=sys.executable, help="a Python with the peer's packages")
    options.add_argument("--peer-gcode", type=Path, help="a folder that keeps the peer's G-code between runs")
    arguments = options.parse_args()
    pictures = use_shared(arguments) / "pictures"
    with tempfile.TemporaryDirectory() as scratch:
        methods = {method: PlanOptions.parse(style="lines", method=method) for method in arguments.methods}
        compare(sorted((pictures / "lineart").iterdir()), methods, arguments, Path(scratch))
        svgs = [pictures / "svg" / f"{name}.svg" for name in SVGS]
        compare(svgs, {"route": PlanOptions.parse(fit=True, pens="1")}, arguments, Path(scratch))


if __name__ == "__main__":
    main()
