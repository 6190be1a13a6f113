"""From a draft to a plan, through the planning process."""

import io
import shlex
import zipfile
from dataclasses import fields

import numpy as np
import psutil
from PIL import Image

from robodraw.core.options import PlanOptions
from tests.web.serving import SHAPES, ring_and_line


def downloaded(client, format):
    return client.call("GET", f"plans/{client.state['plan']['revision']}/download", query={"format": format})


def test_the_form_has_every_option(client):
    form = {field["name"]: field for field in client.call("GET", "form")}
    assert list(form) == [field.name for field in fields(PlanOptions)]
    controls = [form[name]["control"] for name in ("style", "fit", "retrace", "detail", "margin", "rows")]
    assert controls == ["choice", "switch", "maybe", "slider", "text", "file"]


def test_the_download_is_what_the_shown_command_writes(client, cli, tmp_path):
    state = client.plan("-it's mine.svg", SHAPES, width="8cm", at="30,40", retrace=False, keep_order=True)
    (tmp_path / "-it's mine.svg").write_bytes(SHAPES)
    _, verb, *arguments = shlex.split(state["draft"]["command"])
    assert verb == "simulate" and cli("trace", *arguments, "-o", "plan.gcode").code == 0
    assert downloaded(client, "gcode") == (tmp_path / "plan.gcode").read_bytes()


def test_a_plan_made_from_kept_stages_is_the_one_that_a_fresh_command_makes(client, cli, tmp_path):
    (tmp_path / "two.png").write_bytes(ring_and_line())
    first = client.plan("two.png", ring_and_line(), width=100)
    for change in {"at": "30,40"}, {"faint": 2}, {"faint": None, "pen_width": 0.3}:
        state = client.plan(**change)
        _, _, *arguments = shlex.split(state["draft"]["command"])
        assert cli("trace", *arguments, "-o", "plan.gcode").code == 0
        assert downloaded(client, "gcode") == (tmp_path / "plan.gcode").read_bytes()
        assert state["planning"]["remarks"] == first["planning"]["remarks"]


def test_rows_come_as_an_upload_and_download_as_a_sheet_each(client):
    rows = client.upload("guests.csv", b"name\nAda\nGrace\n")
    client.call("PATCH", "draft", {"options": {"text": "Dear {name}"}, "files": {"rows": rows}})
    state = client.plan()
    assert state["plan"]["sheet_count"] == 2 and "--rows guests.csv" in state["draft"]["command"]
    download = downloaded(client, "svg")
    assert zipfile.ZipFile(io.BytesIO(download)).namelist() == ["text-plan-1.svg", "text-plan-2.svg"]


def test_an_error_names_its_option_or_the_users_own_file(client):
    for option, value in ("pen_width", "thick"), ("width", "2m"):
        assert client.plan("shapes.svg", SHAPES, **{option: value})["planning"]["option"] == option
        assert client.plan(**{option: None})["plan"]
    error = client.plan("notes.png", b"not a picture")["planning"]["error"]
    assert "notes.png" in error and "/" not in error


def test_a_portrait_is_offered_for_photographs_and_tells_of_its_missing_model(client):
    client.plan("two.png", ring_and_line(), method="fast")
    assert "portrait" not in client.until(lambda state: state["previews"]["picture"])["previews"]["offered"]
    noise, photo = np.random.default_rng(0).integers(0, 256, (60, 80, 3), np.uint8), io.BytesIO()
    Image.fromarray(noise).save(photo, "PNG")
    assert "dinov2" in client.plan("noise.png", photo.getvalue(), style="portrait")["planning"]["error"]
    assert client.until(lambda state: state["previews"]["picture"])["previews"]["needs_download"] == [
        "portrait"
    ]
    other = {"files": {"portrait_model": client.upload("notes.txt", b"Hello")}}
    assert "choose model.safetensors" in client.refusal("PATCH", "draft", other)


def test_white_ink_is_shown_on_dark_paper(client):
    assert (
        client.plan("two.png", ring_and_line(), method="fast", pens="white")["plan"]["paper_colour"]
        == "#000000"
    )
    assert client.plan(paper_colour="navy")["plan"]["paper_colour"] == "#000080"
    client.start()
    assert client.job()["paper_colour"] == "#000080"


def test_only_the_last_of_a_burst_of_changes_counts(client):
    client.plan("shapes.svg", SHAPES)
    for width in range(50, 70):
        client.call("PATCH", "draft", {"options": {"width": width}})
    state = client.plan()
    assert state["plan"]["revision"] == state["draft"]["revision"] and state["plan"]["size_mm"] == [69, 34.5]


def test_a_planning_process_that_dies_is_replaced(client):
    client.plan("shapes.svg", SHAPES)
    worker = psutil.Process(client.station.draft._process._process.pid)
    worker.suspend()
    client.call("PATCH", "draft", {"options": {"width": 50}})
    worker.kill()
    assert "ended suddenly" in client.until(lambda state: not state["planning"]["busy"])["planning"]["error"]
    assert client.plan(width=60)["plan"]["size_mm"] == [60, 30]
