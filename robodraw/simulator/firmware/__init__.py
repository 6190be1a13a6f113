"""Each dialect's counterpart, behind a pyserial-like port with a virtual clock."""

from typing import Any

from robodraw.machine.profile import Dialect, Profile
from robodraw.simulator.firmware.arms import SimulatedMirobot, SimulatedUArm
from robodraw.simulator.firmware.board import SimulatedMachine
from robodraw.simulator.firmware.ebb import SimulatedEbb
from robodraw.simulator.firmware.grbl import SimulatedGrbl
from robodraw.simulator.firmware.grbl_relatives import (
    SimulatedDrawCore,
    SimulatedFluidNc,
    SimulatedGrbl09,
    SimulatedGrblHal,
)
from robodraw.simulator.firmware.marlin import SimulatedDexArm, SimulatedEnder3, SimulatedMarlin
from robodraw.simulator.firmware.nextdraw import SimulatedNextDraw
from robodraw.simulator.firmware.port import Fault, HostKilled, SimulatedPort

__all__ = ["Fault", "HostKilled", "SimulatedMachine", "SimulatedPort", "simulated_machine"]

MACHINES: dict[Dialect, type[SimulatedMachine]] = {
    "grbl": SimulatedGrbl,
    "grbl-0.9": SimulatedGrbl09,
    "grblhal": SimulatedGrblHal,
    "fluidnc": SimulatedFluidNc,
    "drawcore": SimulatedDrawCore,
    "marlin": SimulatedMarlin,
    "dexarm": SimulatedDexArm,
    "uarm": SimulatedUArm,
    "mirobot": SimulatedMirobot,
    "ebb": SimulatedEbb,
}


def simulated_machine(profile: Profile, **options: Any) -> SimulatedMachine:
    """The machine that a profile describes. The options are those of `SimulatedMachine`."""
    if profile.link.dialect == "marlin" and profile.pen.taught:  # a 3D printer
        return SimulatedEnder3(profile, **options)
    if profile.host_plans and profile.motion.homing:
        return SimulatedNextDraw(profile, **options)
    return MACHINES[profile.link.dialect](profile, **options)
