"""Draw a folder of photographs as portraits, and judge their faces, their backgrounds and their time.

The folder's `faces.json` gives each file's name a `face` square (left, top, side) and, for a person, a `skin`
of "lighter" or "darker". A mask in `masks/` with the photograph's stem says what is background.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.common import parser, use_shared
from robodraw.core.drawing import transform
from robodraw.core.options import PlanOptions
from robodraw.export import save_plans
from robodraw.layout import lay_out
from robodraw.pipeline import plan_layout, reference_profile


def main():
    arguments = parser(__doc__)
    arguments.add_argument("folder", type=Path)
    arguments.add_argument("--style", default="portrait")
    arguments.add_argument("--minutes", type=float)
    arguments.add_argument("--portrait-model")
    arguments.add_argument("--drawings", type=Path, help="a folder for a picture of each drawing")
    arguments = arguments.parse_args()
    use_shared(arguments)
    from judge import gcode, lines

    options = PlanOptions.parse(
        style=arguments.style, minutes=arguments.minutes, portrait_model=arguments.portrait_model
    )
    scores = {}
    print("| Photograph | Skin | Face likeness | Ink on the background | Machine s |\n" + "|---" * 5 + "|")
    for name, about in json.loads((arguments.folder / "faces.json").read_text()).items():
        path, skin = arguments.folder / name, about.get("skin", "fur")
        layout = lay_out(path, reference_profile(), options)
        plan, placement = plan_layout(layout), layout.picture_placement
        with tempfile.TemporaryDirectory() as scratch:
            save_plans([plan], Path(scratch, "out.gcode"))
            seconds = gcode.read(Path(scratch, "out.gcode").read_text()).seconds
        drawn = [transform(stroke, np.linalg.inv(placement.matrix)) for stroke in plan.drawing.strokes]
        pen = options.pen_width / placement.mm_per_pixel
        likeness = lines.face_likeness(drawn, lines.on_white(path), pen, about["face"])
        scores.setdefault(skin, []).append(likeness)
        stray = ""
        if (mask := arguments.folder / "masks" / f"{path.stem}.png").exists():
            background = np.asarray(Image.open(mask).convert("L").resize(Image.open(path).size)) < 128
            x, y = np.rint(lines.sample(drawn)).clip(0, np.subtract(background.shape[::-1], 1)).astype(int).T
            stray = f"{background[y, x].mean():.1%}"
        print(f"| {path.stem} | {skin} | {likeness:.3f} | {stray} | {seconds:.0f} |", flush=True)
        if arguments.drawings:
            sheet = [(stroke - (0, 210)) * (4, -4) for stroke in plan.drawing.strokes]
            lines.render(sheet, (1188, 840), 2).save(arguments.drawings / f"{path.stem}.png")
    for skin, each in (scores | {"all": np.concatenate(list(scores.values()))}).items():
        print(f"{skin}: mean {np.mean(each):.3f}, worst {min(each):.3f}, of {len(each)}")


if __name__ == "__main__":
    main()
