from dataclasses import replace

import numpy as np
import pytest

from robodraw.core.errors import RobodrawError
from robodraw.jobs.questions import ViewIsClear
from robodraw.vision.camera.sources import CameraError
from tests.camera.desk import BOAT, COPY, OPTICS, RING, Desk, length, moved_between, share_near


def begun(calibration, lines=COPY[:2], colour="#303040", optics=OPTICS):
    run = Desk(calibration, optics=optics)
    run.camera.draw_by_hand(lines, 0.6, colour)
    return run


@pytest.mark.parametrize("colour", ["#202020", "#a8a8a8"], ids=["pen", "pencil"])
def test_the_machine_draws_the_rest_and_only_that(calibration, colour):
    run = begun(calibration, [*COPY[:2], np.array([[20.0, 85], [26, 90]])], colour)
    assert run.finish().fit > 0.85
    ours = run.machine.paper.strokes
    assert min(share_near(ours, COPY[2:], 1.0), share_near(COPY[2:], ours, 1.0)) > 0.99


def test_a_blank_sheet_gets_it_all(calibration):
    run = begun(calibration, [])
    run.finish()
    assert share_near(BOAT, run.machine.paper.strokes, 0.4) > 0.99


def test_a_finished_sheet_gets_nothing(calibration):
    run = begun(calibration, COPY)
    run.finish()
    assert not moved_between(run, 0, run.machine.now)


def test_another_picture_is_refused_before_anything_moves(calibration):
    run = begun(calibration, [RING * np.linspace(8, 35, 40)[:, None] + (70, 50), RING * 25 + (80, 55)])
    with pytest.raises(RobodrawError, match="does not match"):
        run.finish()
    assert not moved_between(run, 0, run.machine.now)


@pytest.mark.parametrize("skin", [(245, 222, 210), (235, 235, 235)])
def test_the_machine_starts_only_once_the_hand_has_gone(calibration, skin):
    run = begun(calibration, optics=replace(OPTICS, skin=skin))
    run.camera.hand = lambda: (90, 40) if run.machine.now < 4 else None
    run.finish()
    assert not moved_between(run, 0, 5)
    assert share_near(COPY[2:], run.machine.paper.strokes, 1.0) > 0.99


@pytest.mark.parametrize("skin", [(95, 62, 45), (245, 222, 210)])
def test_a_hand_stops_the_machine_at_once_and_no_line_is_lost(calibration, skin):
    run = begun(calibration, optics=replace(OPTICS, skin=skin, lag=1))
    entered = []

    def hand():
        if not entered and run.machine.pen_is_down:
            entered.append(run.machine.now)
        return (115, 50) if entered and run.machine.now < entered[0] + 3 else None

    run.camera.hand = hand
    run.finish()
    assert not moved_between(run, entered[0] + 0.5, entered[0] + 3)
    assert share_near(COPY[2:], run.machine.paper.strokes, 1.0) > 0.99


@pytest.mark.parametrize("fault", ["unplugged", "frozen"])
def test_losing_the_camera_stops_the_machine(calibration, fault):
    run = begun(calibration, [])
    camera, lost = run.camera, []

    def failing(live):
        def frame():
            if not lost and run.machine.pen_is_down:
                lost.extend([run.machine.now, camera.shoot()])
            if lost and fault == "unplugged":
                raise CameraError("The camera stopped sending pictures.")
            fresh = live()
            return lost[1] if lost else fresh

        return frame

    camera.read, camera.glance = failing(camera.read), failing(camera.glance)
    with pytest.raises(RobodrawError, match=r"stopped sending|frozen"):
        run.finish()
    assert not moved_between(run, lost[0] + (0.3 if fault == "unplugged" else 1.5), run.machine.now)
    assert not run.machine.pen_is_down


def test_a_patch_of_ink_holds_the_machine_until_the_user_says_what_it_is(calibration):
    run = begun(calibration)
    run.camera.draw_by_hand([np.array([[28.0, 78]])], 24, "#c03030")
    asked = []
    answer = run.operator.answer
    run.operator.answer = lambda question: asked.append((question, run.machine.now)) or answer(question)
    run.finish(least_fit=0.4)
    [moment] = [now for question, now in asked if isinstance(question, ViewIsClear)]
    assert not moved_between(run, 0, moment)
    assert share_near(COPY[3:], run.machine.paper.strokes, 1.0) > 0.99


def test_taking_turns(calibration):
    run = begun(calibration, COPY[:1])
    machine, turn, run.operator.person = run.machine, [], None

    def person():
        """Once the machine has parked, they reach in for three seconds and draw the porthole."""
        if not turn and machine.paper.strokes and machine.now > machine.body.last_moved + 3:
            turn.extend([machine.now, len(machine.paper.strokes)])
            run.camera.draw_by_hand(COPY[3:4], 0.6)
        if turn and (machine.now - turn[0]) % 14 < 3 and machine.now > machine.body.last_moved + 2:
            return (60, 40)
        return None

    run.camera.hand = person
    run.finish(turns=1)
    ours = machine.paper.strokes
    assert turn[1] == 1
    assert not moved_between(run, turn[0], turn[0] + 3)
    assert share_near(COPY[1:3] + COPY[4:], ours, 1.2) > 0.98
    assert length(ours) < 1.25 * length(COPY[1:3] + COPY[4:])
