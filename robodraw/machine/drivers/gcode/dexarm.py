"""The Rotrics DexArm: Marlin that must be woken, and answers `ok` to a move that it drops."""

from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace

from robodraw.machine.drivers.fault import MachineFault
from robodraw.machine.drivers.gcode.marlin import Marlin
from robodraw.machine.drivers.gcode.parser import Vector


class DexArm(Marlin):
    # Its G0 moves in joint space. Its maker's library leaves a G92 offset behind, which G92.1 clears.
    syntax = replace(Marlin.syntax, travel="G1", preamble=(*Marlin.syntax.preamble, "G92.1"))

    @property
    def can_home(self) -> bool:
        return True

    def restore_origin(self, origin: Vector) -> bool:
        return False

    def holding(self) -> AbstractContextManager[None]:  # type: ignore[override]
        return nullcontext()  # any M84 would put it back to sleep

    def _home(self) -> None:
        if any(self.position()[:2]):  # or it has not been awake since it started
            with suppress(MachineFault):  # it may have been put to sleep since
                self.pen_up()
        # Asking first spares the stored settings a write.
        if "pen" not in "".join(self._run("M888")).lower():
            self._run("M888 P0")
        self._run_slowly("M1112", self.syntax.barrier)

    def _lift_after_restart(self) -> bool:
        return False
