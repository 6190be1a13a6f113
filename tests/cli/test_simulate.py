"""Dry runs and their previews."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from robodraw import workbench
from robodraw.core.drawing import Drawing, transform
from robodraw.core.options import PlanOptions
from robodraw.layout import choose_sheet
from robodraw.machine.profile import load_profile, profile_files
from robodraw.machine.sheet import save_taught_sheet
from robodraw.pipeline import Plan
from robodraw.simulator.dry_run import DryRun, on_taught_sheet, scratch_home
from robodraw.simulator.preview.recording import COLOURS

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")


def svg(body, name="page.svg"):
    size = 'width="297mm" height="210mm" viewBox="0 0 297 210"'
    Path(name).write_text(f'<svg xmlns="http://www.w3.org/2000/svg" {size} stroke="black">{body}</svg>')
    return name


def count(image, colour, within=40):
    wanted = np.array(Image.new("RGB", (1, 1), colour), int)
    return int((np.abs(np.array(image.convert("RGB")) - wanted).max(axis=2) < within).sum())


def test_the_time_of_500_short_strokes_counts_acceleration_and_pen_waits(cli):
    dashes = svg("".join(f'<path d="M{10 + 11 * (i % 25)} {10 + 9 * (i // 25)} h4"/>' for i in range(500)))
    simulated = json.loads(cli("simulate", dashes, "-o", "preview.png", "--json").out)
    estimated = json.loads(cli("trace", dashes, "-o", "out.gcode", "--json").out)
    drawing, waiting = 500 * (4 / 50 + 50 / 800), 500 * 0.3
    hopping = 499 * 2 * (7 / 800) ** 0.5
    assert simulated["strokes"] == 500
    assert simulated["seconds"] == pytest.approx(drawing + waiting + hopping, rel=0.04)
    assert estimated["seconds"] == pytest.approx(simulated["seconds"], rel=0.02)
    assert count(Image.open("preview.png"), COLOURS["travel"], within=20) > 5000


def test_each_pen_has_its_colour_in_the_preview(cli):
    lines = svg('<path d="M20 20 H220" stroke="#c00000"/><path d="M20 60 H120" stroke="#008000"/>')
    cli("simulate", lines, "-o", "preview.png", "--pen-width", "2mm")
    image = Image.open("preview.png")
    ink = image.crop((0, 0, image.width // 2, image.height))
    assert count(ink, "#c00000", 70) / count(ink, "#008000", 70) == pytest.approx(2, rel=0.2)


def test_the_animation_adds_ink_frame_by_frame(cli):
    cli("simulate", svg('<path d="M10 200 H280 V20"/>'), "-o", "preview.gif", "--pen-width", "2mm")
    animation, ink = Image.open("preview.gif"), []
    for frame in range(0, animation.n_frames, 15):
        animation.seek(frame)
        ink.append(count(animation, "black"))
    assert ink[0] == 0 and ink[:5] == sorted(set(ink[:5]))


def test_an_arms_preview_shows_its_reach_and_the_arm(cli):
    cli("simulate", svg('<path d="M20 20 H220"/>'), "--fit", "--machine", "dexarm", "-o", "arm.png")
    image = Image.open("arm.png")
    assert count(image, COLOURS["reach"], 5) > 100_000
    assert count(image, COLOURS["machine"], 5) > 3000


@pytest.mark.parametrize("machine", sorted(profile_files()))
@pytest.mark.parametrize("taught", [False, True])
def test_a_dry_run_inks_the_plan_on_every_machine(machine, taught):
    profile = load_profile(machine)
    sheet = choose_sheet(profile, PlanOptions())
    if taught:
        sheet = sheet.model_copy(update={"surface": (0.01, -0.01, -12.0) if profile.pen.taught else None})
        save_taught_sheet(profile, sheet)
    line = np.array([[20.0, 20.0], [50.0, 60.0]])
    run, plan = (
        DryRun(profile, sheet),
        on_taught_sheet(Plan(Drawing([line], sheet.size), sheet, profile, 0.5)),
    )
    with scratch_home(profile, sheet):
        workbench.plot(run.rig, [plan], "a line")
    ink = run.machine.paper.strokes[-1]
    assert np.allclose(ink[[0, -1]], transform(line, sheet.to_machine(profile)), atol=0.1)


def test_a_gcode_file_takes_as_long_as_its_picture(cli):
    cli("trace", svg('<circle cx="90" cy="90" r="50"/>'), "-o", "circle.gcode")
    picture, file = (json.loads(cli("simulate", name, "--json").out) for name in ("page.svg", "circle.gcode"))
    assert file["ink_mm"] == pytest.approx(100 * np.pi, rel=0.002)
    assert file["seconds"] == pytest.approx(picture["seconds"], rel=0.01)


def test_a_dry_run_leaves_no_journal(cli, home):
    assert cli("simulate", svg('<path d="M20 20 H220"/>')).code == 0
    assert not list(home.rglob("*.*"))


PROBE = """<script>
const dark = () => view.getContext("2d").getImageData(0, 0, view.width, view.height).data
  .filter((value, i, all) => i % 4 == 0 && value < 90 && all[i + 3] > 200).length;
const seen = [1, 0, 0.5].map(share => {
  time.value = share * time.max;
  time.dispatchEvent(new Event("input"));
  return dark();
});
play.click();
const title = document.querySelector("h1").textContent;
document.body.dataset.result = JSON.stringify([seen, play.textContent, title]);
</script>"""


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_the_players_slider_moves_through_the_plot_and_a_file_name_stays_text(cli, tmp_path):
    name = "a &amp; $data.svg" if os.name == "nt" else "<img src=x onerror=alert(1)> $data.svg"
    cli("simulate", svg('<path d="M0 209 H290 V10 H0 V200"/>', name), "-o", "a.html", "--pen-width", "12mm")
    Path("probe.html").write_text(Path("a.html").read_text() + PROBE)
    flags = (
        "--headless --disable-gpu --disable-background-networking --disable-component-update --no-first-run"
    )
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [CHROMIUM, *flags.split(), *as_root, f"--user-data-dir={tmp_path / 'browser'}", "--dump-dom"]
    page = subprocess.run([*command, (tmp_path / "probe.html").as_uri()], capture_output=True, timeout=120)
    result = re.search(r'data-result="(.*?)"', page.stdout.decode())[1]
    (end, start, middle), button, title = json.loads(html.unescape(result))
    assert start == 0 and middle / end == pytest.approx(0.5, abs=0.05)
    assert (button, title) == ("Pause", name)
