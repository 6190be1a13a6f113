import logging
import os
import signal
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests already run in parallel
# No test downloads the portrait model, or draws differently because this computer has it.
os.environ |= {"HF_HUB_CACHE": str(Path(__file__).with_name("no-models")), "HF_HUB_OFFLINE": "1"}
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's `&` ignores it, and tests press Ctrl-C
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the user's own profiles, calibrations or journals."""
    monkeypatch.setenv("ROBODRAW_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def shared():
    """The folder of outside pictures, strokes and transcripts."""
    folder = Path(os.environ.get("ROBODRAW_SHARED", Path(__file__).parents[2] / "shared"))
    if not folder.is_dir():
        pytest.skip("the outside material is absent; ROBODRAW_SHARED names its folder")
    return folder


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run `robodraw ...` in this process and in an empty folder. A crash is not caught."""
    from robodraw.cli import main

    monkeypatch.chdir(tmp_path)
    logger = logging.getLogger("robodraw")
    for name in "handlers", "propagate", "level":
        monkeypatch.setattr(logger, name, getattr(logger, name))

    def run(*arguments):
        with pytest.raises(SystemExit) as exit_:
            main([str(argument) for argument in arguments])
        return Outcome(exit_.value.code, *capsys.readouterr())

    return run
