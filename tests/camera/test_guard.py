"""The hand guard: any colour stops the machine, and no light or ink does."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from robodraw.core.drawing import Drawing
from robodraw.core.errors import RobodrawError
from robodraw.jobs.events import Caution
from robodraw.jobs.job import connected
from robodraw.jobs.supervisors.watch import camera_watch
from robodraw.machine.profile import load_profile
from robodraw.machine.sheet import Sheet
from robodraw.simulator.dry_run import simulated_calibration
from robodraw.vision.camera.calibration import calibration_path, load_calibration
from robodraw.vision.camera.sheet_camera import SheetCamera
from tests.camera.desk import COPY, OPTICS, PAPER, Desk, moved_between, share_near

FIRST_RELEASE = Path(__file__).parent / "calibration-v1/camera.json"
PALE = [(245, 222, 210), (240, 205, 185), (200, 200, 200), (235, 235, 235), OPTICS.paper]
ROOMS = {
    "flicker": {"flicker": 0.05},
    "gantry shadow": {"cast": 0.4, "penumbra": 1.0},
    "warm light": {"warmth": 1.0},
}


@pytest.fixture
def old_calibration():
    path = calibration_path(load_profile("grbl-servo"))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(FIRST_RELEASE.read_bytes())
    return load_calibration(load_profile("grbl-servo"))


def reach_in(run, place, when, seconds=2.0):
    """Returns a list that gets the moment at which the hand comes."""
    entered = []

    def hand():
        if not entered and when():
            entered.append(run.machine.now)
        return place if entered and run.machine.now < entered[0] + seconds else None

    run.camera.hand = hand
    return entered


def sees_only_hands(calibration, optics, sheet=None):
    run = Desk(calibration, optics=replace(optics, lag=0), sheet=sheet)
    camera, eye = run.camera, SheetCamera(run.camera, calibration, run.sheet)
    width, height = run.sheet.size
    assert eye.is_clear(camera.shoot(), parked=True)
    for colour, (x, y) in zip(
        [*PALE, OPTICS.desk, OPTICS.gantry], np.linspace(0.08, 0.92, 14).reshape(7, 2), strict=True
    ):
        run.machine.place(x * width, (1 - y) * height)
        camera.renderer.optics = replace(optics, skin=colour)
        camera.hand = lambda: None
        assert eye.is_clear(camera.shoot(), parked=False), (x, y)
        camera.hand = lambda x=x: ((0.75 if x < 0.5 else 0.15) * width, 25)
        assert not eye.is_clear(camera.shoot(), parked=False), colour


@pytest.mark.parametrize("room", [{}, *ROOMS.values()], ids=["as calibrated", *ROOMS])
def test_a_hand_of_any_colour_is_seen_and_the_machine_is_not(calibration, room):
    sees_only_hands(calibration, replace(OPTICS, **room))


def test_also_on_a_smaller_sheet_than_the_calibrated_one(calibration):
    sees_only_hands(
        calibration,
        replace(OPTICS, fill=0.8 * 120 / 148, aim=(14, 10)),
        Sheet(size=(120, 85.135), corner=(0, 0)),
    )


def test_a_calibration_of_the_first_release_opens_whole_and_guards(old_calibration):
    stored = json.loads(FIRST_RELEASE.read_text())
    assert old_calibration.model_dump(mode="json", include=set(stored)) == stored
    sees_only_hands(old_calibration, OPTICS)
    run = Desk(old_calibration, optics=replace(OPTICS, skin=(235, 235, 235), lag=2))
    run.camera.draw_by_hand(COPY[:2])
    entered = reach_in(run, (115, 50), lambda: run.machine.pen_is_down)
    run.finish()
    assert not moved_between(run, entered[0] + 0.5, entered[0] + 2)
    assert share_near(COPY[2:], run.machine.paper.strokes, 1.0) > 0.99


def test_a_real_room_stops_no_job(calibration):
    troubles = {name: value for room in ROOMS.values() for name, value in room.items()}
    run = Desk(calibration, optics=replace(OPTICS, glance_zoom=1, **troubles))
    run.camera.draw_by_hand(COPY[:2], 0.6)
    run.finish()
    assert not [event for event in run.events if isinstance(event, Caution)]
    assert (
        min(share_near(COPY[2:], ours := run.machine.paper.strokes, 1), share_near(ours, COPY[2:], 1)) > 0.99
    )


def test_travel_stops_for_a_hand_and_then_arrives(calibration):
    run = Desk(calibration, optics=replace(OPTICS, skin=(235, 235, 235), lag=2))
    with (
        camera_watch(run.rig, run.sheet, 0.5, shared=True) as watch,
        connected(run.rig, None, watch.supervisors) as job,
    ):
        job.begin("look")
        entered = reach_in(run, (115, 40), lambda: run.machine.true_position[0] > 5)
        job.park((140, 95))
    assert not moved_between(run, entered[0] + 0.5, entered[0] + 2)
    assert moved_between(run, entered[0] + 2, run.machine.now)
    assert run.machine.true_position == pytest.approx((140, 95), abs=0.05)


def test_our_own_fresh_fill_is_no_obstacle(calibration):
    run = Desk(calibration, optics=replace(OPTICS, lag=0))
    eye = SheetCamera(run.camera, calibration, run.sheet)
    fill = [np.array([[40.0, y], [140, y]]) for y in np.arange(5, 70, 0.45)]
    eye.expect(Drawing(fill, PAPER), 0.5)
    run.camera.draw_by_hand(fill)
    assert eye.is_clear(run.camera.shoot(), parked=True)
    run.camera.hand = lambda: (90, 40)
    assert not eye.is_clear(run.camera.shoot(), parked=True)


@pytest.mark.parametrize("deed", ["nudges", "swaps"])
def test_the_machine_does_not_go_on_after_a_hand_that_moved_the_sheet(calibration, deed):
    run = Desk(calibration)
    run.camera.draw_by_hand(COPY[:2])

    def disturb():
        if run.machine.pen_is_down and deed == "nudges":
            run.camera.sheet_shift = (2.0, 2.0)
        elif run.machine.pen_is_down:
            run.camera.new_sheet()
        return run.machine.pen_is_down

    entered = reach_in(run, (115, 50), disturb)
    with pytest.raises(RobodrawError, match=r"sheet.* (shifted|moved)"):
        run.finish(operator=run.nobody)
    assert not moved_between(run, entered[0] + 0.7, run.machine.now)


def test_clutter_beside_the_parked_machine_is_harmless_however_long_it_lies(calibration):
    run = Desk(calibration, optics=replace(OPTICS, lag=0))
    eye = SheetCamera(run.camera, calibration, run.sheet)
    x, y = run.camera.renderer.to_pixels(np.array([[12.0, 112]]))[0].astype(int)
    frame = run.camera.shoot()
    frame[max(y - 25, 0) : y + 25, x - 30 : x + 30] = (40, 200, 60)  # tape, over the edge
    for _ in range(30):
        assert eye.is_clear(frame, parked=True)
        eye.detector.note_clear_view(eye.obstacles(frame), parked=True)
    assert eye.is_clear(frame, parked=False)


def watching(calibration, optics):
    """A rig, and its camera after a first clear look at the parked machine."""
    run = Desk(calibration, optics=replace(optics, lag=0))
    eye = SheetCamera(run.camera, calibration, run.sheet)
    frame = run.camera.shoot()
    assert eye.is_clear(frame, parked=True)
    eye.detector.note_clear_view(eye.obstacles(frame), parked=True)
    return run, eye


def test_a_hand_in_the_colour_of_the_desk_is_taken_for_neither_machine_nor_shadow(calibration):
    hand = {"skin": OPTICS.desk, "sleeve": OPTICS.gantry, "relief": 0.13, "reach_from": -139}
    run, eye = watching(calibration, replace(OPTICS, shadow=0.35, exposure=0.87, **hand))
    for pen, tips in ((42, 31), (15, 70)), ((50, 37), (15, 70)), ((58, 43), (41, 41)), ((66, 49), (46, 35)):
        run.machine.place(*pen)
        run.camera.hand = lambda tips=tips: tips
        assert not eye.is_clear(run.camera.shoot(), parked=False), pen


def test_a_glove_as_white_as_the_paper_is_seen_across_the_parked_gantry_at_the_first_look(calibration):
    run = Desk(calibration, optics=replace(OPTICS, lag=0, skin=OPTICS.paper, reach_from=-100, warmth=0.6))
    run.camera.hand = lambda: (60, 55)
    assert not SheetCamera(run.camera, calibration, run.sheet).is_clear(run.camera.shoot(), parked=True)


def test_on_a_white_desk_pale_hands_are_seen_and_lights_are_not():
    optics = replace(OPTICS, desk=(228, 226, 220), grain=0.05, fill=0.65)
    calibration = simulated_calibration(
        load_profile("grbl-servo"), Sheet(size=PAPER, corner=(0, 0)), optics=optics
    )
    optics = replace(optics, flicker=0.05, cast=0.3, warmth=0.7, exposure=0.85, relief=0.1)
    run, eye = watching(calibration, optics)
    for skin, x in zip(PALE, (20, 45, 100, 120, 135), strict=True):
        run.machine.place(x, 60)
        run.camera.renderer.optics, run.camera.hand = replace(optics, skin=skin), lambda: None
        assert eye.is_clear(run.camera.shoot(), parked=False), x
        run.camera.hand = lambda x=x: (110 if x < 70 else 30, 30)
        assert not eye.is_clear(run.camera.shoot(), parked=False), skin


def test_a_lamp_that_comes_on_in_the_middle_of_a_job_does_not_end_it(calibration):
    optics = replace(OPTICS, glance_zoom=1.0)  # as a real camera's; reduced glances show other shadows
    run = Desk(calibration, optics=optics)
    run.camera.draw_by_hand(COPY[:2], 0.6)

    def switch_on():
        if run.machine.pen_is_down and not run.camera.optics.warmth:
            run.camera.set_up(replace(optics, warmth=1.0, cast=0.35, flicker=0.05, shadow=0.3))

    run.camera.hand = switch_on
    run.finish()
    assert sum("entered the work area" in event.text for event in run.events) < 10
    assert share_near(COPY[2:], run.machine.paper.strokes, 1.0) > 0.99


def test_an_arm_that_rests_beside_the_sheet_holds_the_machine_until_it_goes(calibration):
    run = Desk(calibration, optics=replace(OPTICS, reach_from=90))
    run.camera.draw_by_hand(COPY[:2], 0.6)
    entered = reach_in(run, (160, 60), lambda: run.machine.pen_is_down, seconds=12)
    run.finish()
    assert not moved_between(run, entered[0] + 0.6, entered[0] + 12)
    assert share_near(COPY[2:], run.machine.paper.strokes, 1.0) > 0.99


def test_ink_under_the_gantry_has_not_gone(calibration):
    run, eye = watching(calibration, replace(OPTICS, cast=0.24, cast_offset=(-36, 4), exposure=0.76))
    run.camera.draw_by_hand([np.array([[58.0, 60], [72, 66], [60, 72], [72, 74]])])
    eye.detector.note_lines(eye.obstacles(run.camera.shoot()))
    run.machine.place(79, 61)
    eye.require_unmoved(run.camera.shoot(), parked=False)
    run.machine.place(130, 61)
    run.camera.new_sheet()
    with pytest.raises(RobodrawError, match="shifted"):
        eye.require_unmoved(run.camera.shoot(), parked=False)
