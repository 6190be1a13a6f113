"""From a picture file to G-code, SVG and JSON."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

import robodraw
from robodraw.core.drawing import resample

LETTER_F = [(30, 90, 30, 10), (30, 10, 80, 10), (30, 45, 60, 45)]
FAST = ("--method", "fast", "--style", "lines")


def draw(lines, name="f.png", size=(100, 100)):
    image = Image.new("L", size, 255)
    for line in lines:
        ImageDraw.Draw(image).line(line, 0, 3)
    image.save(name)
    return name


def ink_of(path):
    strokes = json.loads(Path(path).read_text())["strokes"]
    return np.concatenate([resample(np.array(stroke), 0.1) for stroke in strokes])


def page(body, name="page.svg", width=210, height=297):
    size = f'width="{width}mm" height="{height}mm" viewBox="0 0 {width} {height}"'
    Path(name).write_text(f'<svg xmlns="http://www.w3.org/2000/svg" {size} stroke="black">{body}</svg>')
    return name


@pytest.mark.parametrize("method", ["dor", "visuomotor", "fast"])
def test_an_f_is_upright_and_not_mirrored(cli, method):
    assert cli("trace", draw(LETTER_F), "-o", "f.json", "--method", method, "--style", "lines").code == 0
    x, y = ink_of("f.json").T
    assert min(x.min(), y.min()) > 10
    assert y[x.argmax()] == pytest.approx(105 + 1.9 * 39.5, abs=2)  # the long bar is at the top
    assert x[y.argmin()] == pytest.approx(148.5 - 1.9 * 19.5, abs=2)  # the stem is at the left


@pytest.mark.parametrize("other", ["", '<path d="M20 100 L190 280"/>'])
def test_a_mark_keeps_its_place_on_the_page_whatever_else_is_drawn(cli, other):
    cli("trace", page(f'<path d="M50 10 H60"/>{other}'), "-o", "out.json", "--paper", "a4-portrait")
    assert ink_of("out.json")[:, 1].max() == pytest.approx(287, abs=0.01)


def test_a_page_that_leaves_the_sheet_is_refused_unless_fitted(cli):
    tall = page('<path d="M50 10 V280"/>')
    refused = cli("trace", tall, "-o", "out.json", "--paper", "a4")
    assert (refused.code, Path("out.json").exists()) == (1, False)
    assert "70.0 mm off" in refused.err and "--fit" in refused.err
    assert cli("trace", tall, "-o", "out.json", "--fit").code == 0
    assert np.ptp(ink_of("out.json")[:, 1]) == pytest.approx(270 * 190 / 297, abs=0.01)


def test_inches_and_millimetres_give_the_same_file(cli):
    for width in "4in", "101.6mm":
        cli("trace", draw(LETTER_F), "-o", f"{width}.gcode", "--width", width, *FAST)
    text = Path("4in.gcode").read_text()
    assert text == Path("101.6mm.gcode").read_text()
    assert "G21" in text and "G90" in text


def test_a_sheet_larger_than_the_bed_is_refused_with_the_overshoot(cli):
    Path("small.toml").write_text('extends = "grbl-servo"\nbed = { width = 300, height = 218 }')
    layout = "--machine", "small.toml", "--paper", "a4-portrait"
    code, _, err = cli("trace", draw(LETTER_F), "-o", "f.gcode", *layout)
    assert code == 1 and "69.0 mm beyond" in err


def test_gcode_is_plain_ascii_with_fixed_decimals_whatever_the_file_is_called(cli):
    cli("trace", draw(LETTER_F, "café!?~.png"), "-o", "f.gcode", *FAST)
    assert re.fullmatch(rb"([A-Z]-?[0-9.]+ ?|\n)+", Path("f.gcode").read_bytes())


def test_our_svg_reads_back_as_the_same_ink(cli):
    for output in "f.svg", "f.json":
        cli("trace", draw([*LETTER_F, (70, 70, 72, 70)]), "-o", output, *FAST)
    cli("trace", "f.svg", "-o", "again.json", "--keep-order")
    assert np.allclose(ink_of("again.json"), ink_of("f.json"), atol=0.01)


def test_the_api_and_the_cli_give_the_same_plan(cli):
    result = json.loads(cli("trace", draw(LETTER_F), "-o", "f.json", "--json").out)
    pixels = robodraw.trace("f.png").strokes
    millimetres = json.loads(Path("f.json").read_text())["strokes"]
    assert result["strokes"] == len(pixels)
    assert np.allclose(
        (np.vstack(pixels) - 49.5) * (1.9, -1.9) + (148.5, 105), np.vstack(millimetres), atol=1e-3
    )


def test_a_filled_spot_is_drawn_with_the_line_beside_it():
    image = Image.new("L", (1200, 800), 255)
    for x in 100, 500, 900:
        ImageDraw.Draw(image).line((x, 300, x, 600), 0, 3)
        ImageDraw.Draw(image).ellipse((x - 7, 260, x + 7, 274), 0)
    strokes = robodraw.trace(image).strokes
    columns = [round(stroke[0, 0], -2) for stroke in strokes]
    assert len(strokes) >= 6 and np.count_nonzero(np.diff(columns)) == 2


@pytest.mark.parametrize("command", ["trace", "simulate"])
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["blank.png"], "No ink"),
        (["truncated.png"], "truncated.png"),
        (["missing.png"], "missing.png"),
        (["empty.png"], "empty.png"),
        (["."], "folder"),
        (["f.png", "--machine", "typo.toml"], "motion.draw_fed"),
        (["f.png", "--machine", "grbl-sevro"], "try grbl-servo"),
        (["f.png", "--paper", "a44"], "not a paper size"),
        (["f.png", "--margin", "11cm"], "leaves no room"),
        (["f.png", "--pen-width", "0"], "--pen-width"),
        (["f.png", "--rotate", "45"], "--rotate"),
        (["f.png", "--width", "1m"], "up to 190mm"),
    ],
)
def test_bad_input_gets_one_sentence_and_no_file(cli, command, arguments, cause):
    draw([], "blank.png")
    Path("truncated.png").write_bytes(Path(draw(LETTER_F)).read_bytes()[:90])
    Path("empty.png").touch()
    Path("typo.toml").write_text('extends = "grbl-servo"\nmotion.draw_fed = 100')
    code, out, err = cli(command, *arguments, "-o", "out.gcode" if command == "trace" else "out.png")
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert cause in err
    assert not list(Path().glob("*out*"))


def test_the_input_is_never_overwritten(cli):
    before = Path(page('<path d="M50 10 H60"/>')).read_text()
    assert "input itself" in cli("trace", "page.svg", "-o", "./page.svg").err
    assert Path("page.svg").read_text() == before


def test_the_cli_starts_without_the_heavy_libraries():
    code = "import sys, robodraw.cli; print(*{'numpy', 'pydantic', 'PIL', 'serial'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
