"""People who come and go under the camera: turns, an exhibit, and the sheets of a batch."""

from dataclasses import replace

import numpy as np
from PIL import Image

from robodraw import workbench
from robodraw.core.drawing import Drawing, Pen
from robodraw.core.options import PlanOptions
from robodraw.core.options.continuing import ContinueOptions
from robodraw.jobs.continuing import SharedSheet
from robodraw.jobs.events import DrawingBegan, SheetChanged
from robodraw.jobs.questions import NewSheet
from robodraw.jobs.supervisors.events import Answering, AwaitingSheet, SheetFailed, SheetFinished, YourTurn
from robodraw.jobs.unfinished import list_jobs
from robodraw.partners.sketchbook import SketchbookPartner
from robodraw.pipeline import Plan
from robodraw.vision.camera.sources import CameraError
from tests.camera.desk import BOAT, OPTICS, PAPER, RING, Desk, moved_between, share_near

LEFT, RIGHT = [RING * 14 + (45, 55)], [RING * 11 + (112, 50)]
QUICK = replace(OPTICS, lag=1)


def together(run, **sharing):
    run.operator.yes = True
    options = PlanOptions.parse(method="fast", paper="a6")
    return workbench.continue_drawing(
        run.rig, SharedSheet(None, run.profile, options, ContinueOptions.parse(**sharing))
    )


def told(run, kind):
    return [event for event in run.events if isinstance(event, kind)]


def test_an_idea_after_the_machine_has_finished_is_answered_too(calibration):
    run = Desk(calibration, optics=QUICK)
    person = run.operator.person
    person.draw(LEFT)
    person.ideas.append(RIGHT)
    together(run, subject="sun", turns=100)
    assert [len(turn.rest.strokes) for turn in told(run, YourTurn)] == [0, 0]
    first, second = (
        event.program.ink(run.profile).bounds.mean(axis=0) for event in told(run, DrawingBegan)[:2]
    )
    assert first[0] < 70 < 85 < second[0]


def test_an_exhibit_outlasts_a_failed_sheet_and_a_lost_camera(calibration, tmp_path, monkeypatch):
    run = Desk(calibration, optics=QUICK)
    person, machine = run.operator.person, run.machine
    person.ideas += [LEFT, RIGHT, LEFT]
    respond, read, outage = SketchbookPartner.respond, run.camera.read, []

    def fail_on_the_second(partner, seen):
        if len(told(run, SheetFinished)) == 1 and not told(run, SheetFailed):
            raise ValueError("a bug")
        return respond(partner, seen)

    def unplugged_for_a_while():
        outage.extend([machine.now] * (bool(told(run, SheetFailed)) and not outage))
        if outage and outage[0] < machine.now < outage[0] + 5:
            raise CameraError("The camera stopped sending pictures.")
        return read()

    monkeypatch.setattr(SketchbookPartner, "respond", fail_on_the_second)
    run.camera.read = unplugged_for_a_while
    run.operator.request = lambda: "stop" if len(told(run, SheetFinished)) == 2 or machine.now > 300 else None
    result = together(run, subject="sun", exhibit=True, gallery=tmp_path / "day")

    assert [event.number for event in told(run, SheetFinished)] == [1, 3]
    assert [event.number for event in told(run, SheetFailed)] == [2]
    assert (result.sheets, len(told(run, Answering)), len(told(run, SheetChanged))) == (2, 2, 2)
    assert len(list((tmp_path / "day").glob("*.jpg"))) == 3
    dark = [
        (np.array(Image.open(e.picture).convert("L"))[20:-20, 80:-20] < 130).sum()
        for e in told(run, SheetFinished)
    ]
    assert min(dark) > 500
    assert not list_jobs()


def batch(run, colour="#000000"):
    plan = Plan(Drawing(BOAT[1:3], PAPER, "mm", [Pen("any", colour)] * 2), run.sheet, run.profile, 0.5)
    return workbench.plot(run.rig, [plan] * 2, "boats")


def test_a_batch_waits_for_a_fresh_sheet_in_its_place_and_for_the_hand_to_go(calibration):
    run = Desk(calibration, optics=replace(QUICK, skin=(235, 235, 235)))
    person, camera, waited = run.operator.person, run.camera, []

    def lay(shift):
        camera.new_sheet()
        camera.sheet_shift = shift

    def tell(event):
        if isinstance(event, AwaitingSheet):
            person.reach()  # and leaves the old sheet there
            person.reach(deed=lambda: lay((0, 5)), after=3)
            person.reach(deed=lambda: lay((0, 1)), after=3, busy=4)
            waited.extend([run.machine.now, person.busy_until])

    person.tell = tell
    batch(run)
    assert not moved_between(run, waited[0] + 1, waited[1] + 1)
    assert len(run.machine.paper.strokes) == 4
    assert share_near(BOAT[1:3], run.machine.paper.strokes[2:], 0.1) > 0.99


def test_a_batch_in_ink_that_the_camera_cannot_see_asks_for_each_sheet(calibration):
    run = Desk(calibration, optics=replace(QUICK, noise=6))
    asked, answer = [], run.operator.answer
    run.operator.answer = lambda question: asked.append(question) or answer(question)
    batch(run, "#f6f6f6")
    assert any(isinstance(question, NewSheet) for question in asked)
    assert not told(run, AwaitingSheet)


def test_simulate_rehearses_turns(cli, tmp_path, monkeypatch, calibration):
    monkeypatch.setattr("robodraw.simulator.camera_scene.Optics", lambda: QUICK)
    monkeypatch.setattr("robodraw.simulator.dry_run.simulated_calibration", lambda *_: calibration)
    start = np.full((340, 512), 255, np.uint8)
    start[np.abs(np.hypot(*(np.indices(start.shape) - np.array([170, 256])[:, None, None])) - 70) < 2] = 0
    Image.fromarray(start).save(tmp_path / "start.png")
    line = "simulate --drawn start.png --subject sun --turns 4 --paper a6 --method fast --json"
    done = cli(*line.split())
    assert (done.code, '"subject": "sun"' in done.out) == (0, True), done.err
