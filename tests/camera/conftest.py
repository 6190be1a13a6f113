import numpy as np
import pytest

from robodraw.machine.profile import load_profile
from robodraw.machine.sheet import Sheet
from robodraw.simulator.dry_run import simulated_calibration
from tests.camera.desk import OPTICS, PAPER


@pytest.fixture(scope="session")
def calibration():
    with np.errstate(all="raise", under="ignore"):
        return simulated_calibration(
            load_profile("grbl-servo"), Sheet(size=PAPER, corner=(0, 0)), optics=OPTICS
        )
