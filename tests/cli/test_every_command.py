"""One table of all commands, on empty, degenerate and random input. None may crash or leave half a file."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.main import get_command

from robodraw.cli import app

MACHINE = "--machine grbl-servo --port no-such-port"
COMMANDS = [
    "trace {} -o out.gcode --method fast",
    "trace dot.svg -o out.svg --machine {}",
    "simulate {} -o out.png --method fast",
    "simulate dot.svg --drawn {} --method fast --paper 40x40mm --machine no-such-machine",
    f"plot {{}} --method fast --yes {MACHINE}",
    "continue dot.svg --photo {} -o out.json --method fast",
    "resume {} --yes",
    "resume {} --discard",
    "setup --yes --machine {} --port no-such-port",
    "jog --machine {}",
    "machines {}",
    "serve --no-browser --listen 127.0.0.1:0 --machine {}",
    "hand {} --text blank.txt --name mine",
    "hand pixel.png --text {} --name mine",
    "ports {}",
    "calibrate pen --machine {}",
    "calibrate scale --machine {}",
    "calibrate paper --forget --machine {}",
    f"calibrate camera --camera {{}} --yes {MACHINE}",
    "train dor {} -o out.safetensors",
    "train visuomotor {} -o out.safetensors",
    "train recogniser {} -o out.safetensors",
    "train ink {} -o out.safetensors",
    "evaluate dor {}",
    "evaluate visuomotor {}",
]
SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9" stroke="black">{}</svg>'
NOISE = np.random.default_rng(0).bytes(3000)
SUFFIXES = ".png", ".svg", ".gcode", ".json", ".txt", ".pdf", ".toml", ".ndjson"
INPUTS = {
    **{f"empty{suffix}": b"" for suffix in SUFFIXES},
    **{f"random{suffix}": NOISE for suffix in SUFFIXES},
    "dot.svg": SVG.format('<path d="M4 4h0" stroke-linecap="round"/>').encode(),
    "nan.svg": SVG.format('<path d="M4 4L1e999 nan"/>').encode(),
    "still.gcode": b"G0 X0 Y0\n",
    "no-strokes.json": b'{"size": [10, 10], "strokes": []}',
    "no-points.json": b'{"size": [10, 10], "strokes": [[]]}',
    "blank.txt": b" \n\n",
}


def leaves(command, path=()):
    inner = getattr(command, "commands", None)
    return [leaf for name, sub in inner.items() for leaf in leaves(sub, (*path, name))] if inner else [path]


def test_the_table_has_every_command():
    listed = [tuple(line.split()) for line in COMMANDS]
    assert [
        path for path in leaves(get_command(app)) if not any(row[: len(path)] == path for row in listed)
    ] == []


@pytest.mark.parametrize("path", leaves(get_command(app)), ids=" ".join)
def test_short_help_works_and_names_no_python_type(cli, path):
    code, out, _ = cli(*path, "-h")
    assert code == 0 and "Usage" in out and "<bool>" not in out


@pytest.mark.parametrize("line", COMMANDS)
def test_odd_input_gives_a_result_or_a_plain_refusal(cli, line):
    for name, content in INPUTS.items():
        Path(name).write_bytes(content)
    Image.new("L", (1, 1)).save("pixel.png")
    Path("folder").mkdir()
    for name in [*INPUTS, "pixel.png", "folder", "missing.png", "x" * 300 + ".png", "\udcff.png"]:
        if line.startswith(("train", "evaluate")) and name in ("dot.svg", "nan.svg"):
            continue  # these are data, and tests/training runs on such
        code, _, err = cli(*(word.format(name) for word in line.split()))
        written = list(Path().glob("*out.*")) + list(Path().glob(".robodraw*"))
        assert code == 0 or (err.strip() and not written), name
        for path in written:
            path.unlink()


@pytest.mark.skipif(
    sys.platform != "linux", reason="other systems refuse such names, or close streams otherwise"
)
@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-", ""])
def test_closed_streams_and_odd_names_do_no_harm(tmp_path, closed):
    source, output = (
        tmp_path / os.fsdecode(b"caf\xe9.svg"),
        tmp_path / os.fsdecode(b"\xe9" + b"x" * 245 + b".json"),
    )
    source.write_text(SVG.format('<path d="M1 1L8 8"/>'))
    script = " && ".join(
        f'"$0" -m robodraw {line} "$1" {closed}' for line in ('trace -o "$2" --json', f"plot {MACHINE}")
    )
    done = subprocess.run(
        ["sh", "-c", script, sys.executable, source, output], capture_output=True, check=False
    )
    assert done.returncode == 1 and output.exists() and b"Traceback" not in done.stderr
