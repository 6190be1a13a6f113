"""Jobs through the API, judged by the ink on simulated paper."""

import json
import threading
from contextlib import contextmanager

import numpy as np

from robodraw.jobs.unfinished import list_jobs
from robodraw.machine.defaults import load_defaults
from robodraw.machine.profile import load_profile
from robodraw.simulator.firmware import simulated_machine
from robodraw.simulator.rig import PORT, SimulatedHardware
from robodraw.web import cameras, station
from robodraw.web.runner import PortWrapper
from robodraw.web.station import Settings
from tests.machine.bench import assert_same_ink, farthest
from tests.web.serving import PATIENCE, SHAPES, STEP, serving

TWO_PENS = SHAPES.replace(b"<circle", b'<circle stroke="red"')


def test_a_plan_that_is_no_longer_the_present_one_is_not_drawn(client):
    shown = client.plan("shapes.svg", SHAPES)["plan"]["revision"]
    client.call("PATCH", "draft", {"options": {"width": 50}})
    assert client.send("POST", "job", {"kind": "plot", "plan": shown}).status_code == 409


def test_a_job_keeps_its_plan_and_asks_for_each_pen_and_sheet(client, owners_home):
    client.plan("pens.svg", TWO_PENS, copies=2, width=60, pens="black,red")
    planned = client.planned()
    client.start()
    client.plan("other.svg", SHAPES)
    asked = []
    while question := (job := client.job())["question"]:
        asked.append(question["type"])
        if question["type"] == "NewSheet":
            assert_same_ink(client.paper(), planned, STEP)
            assert "busy" in client.refusal("POST", "job", {"kind": "jog"})
            assert "no answer" in client.refusal(
                "POST", "job/answer", {"question": question["id"], "answer": 5}
            )
        client.answer("done")
        assert (
            client.send("POST", "job/answer", {"question": question["id"], "answer": "done"}).status_code
            == 409
        )
    assert asked == ["ChangePen", "NewSheet", "ChangePen", "ChangePen"] and job["state"] == "finished"
    assert_same_ink(client.paper(), planned, STEP)
    assert not any(owners_home.iterdir())


def test_stop_raises_a_pen_that_was_lowered_in_a_pause(client):
    client.plan("pens.svg", TWO_PENS, width=60, pens="black,red")
    client.start()
    client.answer("lower", "ChangePen")
    client.job()
    assert client.state["simulator"]["pen_is_down"]
    client.call("POST", "job/stop")
    state = client.until(lambda state: state["job"]["state"] != "running")
    assert state["job"]["state"] == "stopped" and len(state["unfinished"]) == 1
    assert not state["simulator"]["pen_is_down"]


def test_the_stream_sends_the_whole_state_and_then_what_changed(client):
    with client.http.stream("GET", "/api/events", params={"token": client.token}) as stream:
        events = (json.loads(line.removeprefix("data: ")) for line in stream.iter_lines() if line)
        assert next(events).keys() == client.state.keys()
        client.call("PATCH", "simulator", {"speed": 7})
        change = next(event for event in events if "simulator" in event)
    assert change["simulator"]["speed"] == 7 and "machine" not in change


def test_the_camera_finds_and_repairs_what_a_skipping_pen_left_out(client):
    client.call("PATCH", "simulator", {"skipping": True})
    client.call("PATCH", "machine", {"camera": "simulated"})
    client.plan("shapes.svg", SHAPES, width=100, at="100,60")
    client.start(camera=True)
    job = client.job()
    assert job["state"] == "finished" and job["sheet_check"]["repaired_mm"] > 10
    assert farthest(client.planned(), client.paper()) < 1
    for picture in "job/pictures/sheet_check", "camera/live":
        assert client.call("GET", picture).startswith(b"\xff\xd8")


class HeldInHoming(SimulatedHardware):
    """A machine whose clock stands still from the command to home until it is told to stop."""

    def __init__(self, machine):
        super().__init__(machine)
        self.homing, self.halted = threading.Event(), threading.Event()

    @contextmanager
    def open_port(self, port, link):
        hardware = self

        class Held(PortWrapper):
            def read(self, size=1):
                if hardware.homing.is_set() and not hardware.halted.wait(0.01):
                    return b""
                return super().read(size)

            def write(self, data):
                if b"$H" in data:
                    hardware.homing.set()
                elif hardware.homing.is_set() and (b"!" in data or b"\x18" in data):
                    hardware.halted.set()
                return super().write(data)

        with super().open_port(port, link) as opened:
            yield Held(opened)


def test_stop_reaches_a_machine_that_is_homing(tmp_path):
    profile = tmp_path / "homing.toml"
    profile.write_text('format = 1\nextends = "grbl-servo"\n[motion]\nhoming = true\n')
    hardware = HeldInHoming(simulated_machine(load_profile(profile), start=(300, 200)))
    with serving(Settings(str(profile), PORT, warm=False), hardware) as client:
        client.call("POST", "job", {"kind": "pen"})
        client.answer("yes", "Start")
        assert hardware.homing.wait(PATIENCE)
        client.call("POST", "job/stop")
        assert client.job()["state"] == "stopped"
    assert hardware.halted.is_set() and np.hypot(*hardware.machine.true_position) > 300


def test_the_chosen_camera_is_remembered_but_not_mistaken_for_another(monkeypatch):
    plugged_in = {"/dev/video7": "Over the sheet (video7)"}
    for module in cameras, station:
        monkeypatch.setattr(module, "local_cameras", lambda: plugged_in)
    hardware = SimulatedHardware(simulated_machine(load_profile("grbl-servo")))
    with serving(Settings(warm=False), hardware) as client:
        client.call("PATCH", "machine", {"camera": "/dev/video7"})
    plugged_in["/dev/video7"] = "Facing the user (video7)"
    with serving(Settings(warm=False), hardware) as client:
        assert client.state["machine"]["camera"] is None
        plugged_in["/dev/video7"] = "Over the sheet (video7)"
        for change, chosen in ({}, "/dev/video7"), ({"camera": ""}, None):
            client.call("PATCH", "machine", change)
            assert client.state["machine"]["camera"] == chosen


def test_a_new_owner_sets_up_and_draws_and_a_closing_server_keeps_the_job():
    sim = simulated_machine(load_profile("grbl-servo"))
    with serving(Settings(warm=False), SimulatedHardware(sim)) as client:
        revision = client.plan("pens.svg", TWO_PENS, width=60, pens="black,red")["plan"]["revision"]
        assert "No machine" in client.refusal("POST", "job", {"kind": "plot", "plan": revision})
        client.call("POST", "job", {"kind": "setup"})
        for answer in PORT, "grbl-servo", "yes", "yes", "yes", "right", "up", "origin", "keep", "no":
            client.answer(answer)
        assert client.job()["state"] == "finished" and load_defaults().port == PORT
        marks = len(sim.paper.strokes)
        client.plan()
        client.start()
        assert client.job()["question"]["type"] == "ChangePen"
    assert len(sim.paper.strokes) > marks and not sim.pen_is_down
    assert [job.source for job in list_jobs()] == ["pens.svg"]
