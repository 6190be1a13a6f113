import platform
import subprocess
import sys

import numpy as np
import pytest

from robodraw.graph import edges
from robodraw.jit import jit

pytestmark = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="elsewhere a kernel is plain numba"
)

SCRIPT = """
import sys
import numpy as np
from robodraw.kernel import kernel
from helper import scaled

@kernel
def total(values, limits) -> float:
    result = 0.0
    for index in range(limits[0], limits[1]):
        result += scaled(values[index, 1])
    return result

print(total(np.arange(8.0).reshape(4, 2), (1, 4)), "numba" in sys.modules)
"""
HELPER = """
from robodraw.kernel import kernel

@kernel
def scaled(value) -> float:
    {}
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    (tmp_path / "script.py").write_text(SCRIPT)

    def run(helper_body):
        (tmp_path / "helper.py").write_text(HELPER.format(helper_body))
        command = [sys.executable, "-B", tmp_path / "script.py"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    return run


def test_stored_code_runs_without_numba_until_it_is_stale_or_damaged(run, tmp_path):
    assert run("return 2 * value") == "30.0 True"
    assert run("return 2 * value") == "30.0 False"
    assert run("return 3 * value") == "45.0 True"
    (stored,) = tmp_path.rglob("*.kernel")
    stored.write_bytes(stored.read_bytes()[:-40])
    assert run("return 3 * value") == "45.0 True"


def test_code_that_needs_the_runtime_goes_through_numba(run):
    assert run("assert value < 9; return value") == "15.0 True"


def test_a_kernel_agrees_with_numba():
    rng = np.random.default_rng(0)
    rays = (
        rng.random((20, 20), np.float32),
        rng.random(50) * (19 + 19j),
        np.exp(7j * rng.random(50)),
        np.full(50, 9.0),
    )
    expected = np.empty(50)
    jit(edges._march.function)(*rays, expected)
    assert edges.distances_to_edge(*rays) == pytest.approx(expected, abs=1e-12)


def test_a_strided_array_is_refused():
    with pytest.raises(TypeError, match="contiguous"):
        edges._march(np.zeros((4, 4), np.float32)[:, ::2])


def test_a_fast_plan_loads_no_heavy_library():
    script = (
        "import sys, robodraw.pipeline as p;"
        "profile, options = p.load_profile('grbl-servo'), p.PlanOptions(method='fast', style='lines');"
        "p.plan_picture('examples/lighthouse.png', profile, options).program;"
        "print(sorted({'numba', 'scipy', 'skimage', 'shapely', 'torch'} & set(sys.modules)))"
    )
    for _ in range(2):  # the first run may have to compile
        loaded = subprocess.run(
            [sys.executable, "-c", script], capture_output=True, text=True, check=True
        ).stdout
    assert loaded.strip() == "[]"
