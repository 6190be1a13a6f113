"""Ink in a simulated camera's frames: the network beside Sauvola's threshold, and an earlier release."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from skimage.filters import threshold_sauvola

from benchmarks.picture_samples import house
from benchmarks.rooms import random_light, random_rig
from robodraw.core.drawing import transform
from robodraw.core.ink import Ink
from robodraw.core.render import render
from robodraw.graph import extract
from robodraw.simulator.dry_run import DryRun
from robodraw.vision import filters
from robodraw.vision.paper import paper_darkness

PENS = {"felt tip": (0.8, "#202030"), "ballpoint": (0.35, "#283c96"), "pencil": (0.4, "#9a9a9a")}
SCALE = 3  # px a mm
CORNER, SIZE = 50, (660, 420)  # mm and px: the part of an A4 sheet that is clear of the parked machine
TOLERANCE = 0.7 * SCALE
EARLIER = (
    "import sys, numpy as np; from robodraw.picture.paper import paper_darkness;"
    "np.save(sys.argv[1], [paper_darkness(view) for view in np.load(sys.argv[1])])"
)


def views(rooms):
    """For each room and pen: its name, the sheet from straight above, and the true lines."""
    rng = np.random.default_rng(0)
    for room in range(rooms):
        profile, sheet, optics = random_rig(rng, "grbl-servo", "a4", [(1280, 720), (1920, 1080)][room % 2])
        camera = DryRun(profile, sheet, optics=random_light(rng, optics)).hardware.camera
        places = np.indices(SIZE[::-1])[::-1].reshape(2, -1).T / SCALE + CORNER
        grid = camera.renderer.to_pixels(transform(places, sheet.to_bed)).astype(np.float32)
        for name, (width, colour) in PENS.items():
            lines = [line * rng.uniform(0.95, 0.96) for line in house()]
            camera.new_sheet()
            camera.draw_by_hand([line / SCALE + CORNER for line in lines], width, colour)
            view = cv2.remap(camera.shoot(), grid.reshape(*SIZE[::-1], 2), None, cv2.INTER_LINEAR)
            yield name, view, render(lines, SIZE, 1.5).mask


def f1(darkness, true):
    found = render(extract(Ink(np.asarray(darkness, np.float32))).components, SIZE, 1.5).mask
    if not found.any():
        return 0
    recall, precision = (
        (filters.depth(~a)[b] <= TOLERANCE).mean() for a, b in ((found, true), (true, found))
    )
    return 2 * recall * precision / max(recall + precision, 1e-9)


def main():
    command = argparse.ArgumentParser(description=__doc__)
    command.add_argument("--rooms", type=int, default=12)
    command.add_argument("--earlier", type=Path, help="a checkout of commit a03626b")
    arguments = command.parse_args()
    pens, frames, truths = zip(*views(arguments.rooms), strict=True)
    readings = {
        "network": [paper_darkness(frame) for frame in frames],
        "Sauvola": [grey < threshold_sauvola(grey, 51) for grey in map(filters.grey, frames)],
    }
    if arguments.earlier:
        with tempfile.TemporaryDirectory() as folder:
            np.save(path := Path(folder, "frames.npy"), frames)
            subprocess.run([sys.executable, "-c", EARLIER, path], cwd=arguments.earlier, check=True)
            readings["earlier"] = np.load(path)
    for reader, reading in readings.items():
        scores = np.array([f1(*pair) for pair in zip(reading, truths, strict=True)])
        own = {pen: scores[np.array(pens) == pen] for pen in PENS}
        print(reader, *(f"{pen} {each.mean():.3f} (worst {each.min():.3f});" for pen, each in own.items()))


if __name__ == "__main__":
    main()
