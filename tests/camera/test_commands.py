import json
import logging
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from robodraw.cli import main
from robodraw.jobs.rig import Hardware
from robodraw.simulator.camera import skipping
from robodraw.vision.camera.calibration import load_calibration, save_calibration
from tests.camera.desk import BOAT, COPY, OPTICS, RING, Desk, boat_picture, lens_error, share_near


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs in a folder that holds boat.png, and returns the exit status, the JSON and the messages."""
    monkeypatch.chdir(tmp_path)
    boat_picture().save("boat.png")
    logger = logging.getLogger("robodraw")
    for setting in ("handlers", "propagate", "level"):
        monkeypatch.setattr(logger, setting, getattr(logger, setting))

    def run(line, *more):
        with pytest.raises(SystemExit) as ended:
            main([*line.split(), "--paper", "a6", *more])
        out, err = capsys.readouterr()
        return ended.value.code, json.loads(out or "{}"), err

    return run


@pytest.fixture
def plug_in(monkeypatch):
    """The options for a simulated rig. Its clock is its own, so a busy computer changes nothing."""

    def options(run):
        for name in ("open_port", "open_camera"):
            monkeypatch.setattr(Hardware, name, staticmethod(getattr(run.hardware, name)))
        return ["--machine", run.profile.name, "--port", "simulated", "--camera", "0", "--yes", "--json"]

    return options


def test_calibrate_then_plot_with_repairs(command, calibration, plug_in):
    scrap = Desk(calibration)
    status, result, said = command("calibrate camera", *plug_in(scrap))
    assert (status, result["rings"]) == (0, 35), said
    assert lens_error(load_calibration(scrap.profile), scrap.camera.renderer) < 0.2

    run = Desk(calibration, skipping(0.15))
    status, result, said = command("plot boat.png --method fast", *plug_in(run))
    assert status == 0, said
    assert "of the plan is on the paper" in said
    assert Image.open(result["picture"]).width > 400
    assert share_near(BOAT, run.machine.paper.strokes, 0.5) > 0.99


@pytest.mark.parametrize(
    ("lines", "status", "words"),
    [
        (COPY[:2], 0, "on the paper"),
        (COPY, 0, "nothing to do"),
        ([RING * 12 + (40, 50), RING * 40 + (80, 52)], 1, "not match"),
    ],
)
def test_continue(command, calibration, plug_in, lines, status, words):
    run = Desk(calibration)
    save_calibration(run.profile, calibration)
    run.camera.draw_by_hand(lines)
    ended, _, said = command("continue boat.png --method fast", *plug_in(run))
    assert (ended, words in said) == (status, True), said
    if len(lines) == 2 and not status:
        assert share_near(COPY[2:], run.machine.paper.strokes, 1.0) > 0.99
    else:
        assert run.machine.bytes_received == 0


@pytest.mark.parametrize(
    ("room", "hand"),
    [
        ({"roll": 98}, None),
        ({"roll": 7, "reach_from": 50}, (138, 8)),
        ({"desk": (228, 226, 220), "grain": 0.05}, None),
    ],
    ids=["on its side", "an arm over a corner", "a pale desk"],
)
def test_continue_from_a_photo(command, calibration, tmp_path, room, hand):
    run = Desk(calibration, optics=replace(OPTICS, size=(1000, 900), barrel=0, fill=0.7, **room))
    run.camera.hand = lambda: hand
    run.machine.place(-60, 0)
    run.camera.draw_by_hand(COPY[:2])
    Image.fromarray(run.camera.shoot()).save("photo.jpg")
    status, result, said = command("continue boat.png --method fast --photo photo.jpg -o rest.json --json")
    assert (status, result["strokes"]) == (0, 3), said
    rest = [np.array(stroke) for stroke in json.loads((tmp_path / "rest.json").read_text())["strokes"]]
    assert share_near(COPY[2:], rest, 1.2) > 0.99


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--yes", "either --camera"),
        ("--photo boat.png --turns 2 --yes", "turns needs the camera"),
        ("--photo boat.png -o rest.gcode", "No sheet was found"),
        ("--camera 0 -o rest.gcode", "No camera is calibrated"),
    ],
)
def test_continue_refuses_with_the_cause(command, tmp_path, options, words):
    status, _, said = command(f"continue boat.png {options}")
    assert (status, words in said) == (1, True), said
    assert not (tmp_path / "rest.gcode").exists()


def test_a_photo_of_a_finished_sheet_gives_a_file_that_draws_nothing(command, calibration, tmp_path):
    run = Desk(calibration, optics=replace(OPTICS, roll=183, barrel=0, fill=0.7))
    run.machine.place(-60, 0)
    run.camera.draw_by_hand(COPY)
    Image.fromarray(run.camera.shoot()).save("photo.jpg")
    status, _, said = command("continue boat.png --method fast --photo photo.jpg -o rest.gcode")
    assert (status, "nothing to do" in said) == (0, True), said
    assert "M3" not in (tmp_path / "rest.gcode").read_text()


def test_simulate_rehearses_continuing_with_a_skipping_pen_in_two_colours(command):
    start = np.array(boat_picture())
    start[:, 400:] = start[:80] = 255
    Image.fromarray(start).save("start.png")
    status, result, said = command(
        "simulate boat.png --method fast --drawn start.png --skip 0.3 -o run.png --json"
    )
    assert status == 0, said
    assert min(result["fit"], result["on_paper"]) > 0.9
    assert result["repaired_mm"] > 0
    red, _, blue = np.moveaxis(np.array(Image.open("run.png").convert("RGB"), int), 2, 0)
    assert min((blue > red + 100).sum(), (blue < 90).sum()) > 200
