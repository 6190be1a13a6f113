"""The EBB board of an AxiDraw, a NextDraw or a clone. It plans nothing: the host sends timed moves."""

from robodraw.machine.drivers.ebb.driver import Ebb

__all__ = ["Ebb"]
