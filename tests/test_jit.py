"""A compiled loop runs whatever has become of its cache."""

import os
import subprocess
import sys

import pytest

LOOP = """
from robodraw.core.jit import jit

@jit
def double(value):
    return 2 * value

@jit
def total(count):
    result = 0
    for value in range(count):
        result += double(value)
    return result
"""


def run(folder, before="pass"):
    script = (
        f"import logging, loop; logging.basicConfig(level=20); {before}; print(loop.total(5), loop.total(6))"
    )
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(folder), *sys.path]),
        "NUMBA_CACHE_DIR": str(folder / "cache"),
    }
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=environment)
    assert done.stdout == "20 30\n", done.stderr
    return "Compiling" in done.stderr


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "loop.py").write_text(LOOP)
    return tmp_path


@pytest.mark.parametrize(("suffix", "damage"), [(".nbi", b""), (".nbc", b"\x80\x05junk")])
def test_a_damaged_cache_is_rebuilt(folder, suffix, damage):
    assert run(folder)
    next(folder.rglob(f"*{suffix}")).write_bytes(damage)
    assert run(folder) and not run(folder)


def test_a_cache_that_cannot_be_written_is_done_without(folder):
    full_disk = "import os\ndef refuse(*_): raise OSError(28, 'No space left')\nos.replace = refuse"
    assert run(folder, f"exec({full_disk!r})") and not list(folder.rglob("*.nbc"))
