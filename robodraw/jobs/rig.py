"""One machine as a job meets it: its profile, port, camera and operator."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from robodraw.core.errors import RobodrawError
from robodraw.jobs.operator import Operator
from robodraw.machine.drivers import Port
from robodraw.machine.drivers.ports import PortInfo, list_ports, locked_port
from robodraw.machine.profile import Profile
from robodraw.machine.profile_tables import LinkSettings

if TYPE_CHECKING:
    from robodraw.vision.camera.sources import Camera

log = logging.getLogger(__name__)

PenAt = Literal["origin", "stop"]


class Hardware:
    """This computer's ports and cameras. The simulator has a subclass."""

    def ports(self) -> list[PortInfo]:
        return list_ports()

    def is_plugged_in(self, port: str) -> bool:
        """False also where that cannot be told without opening it, as of a network address."""
        return os.path.exists(port) or any(found.device == port for found in self.ports())  # noqa: PTH110

    @contextmanager
    def open_port(self, port: str, link: LinkSettings) -> Iterator[Port]:
        """Locked against other runs, and with the computer kept awake."""
        from wakepy import keep

        with locked_port(port, link.baud, dtr=link.dtr) as opened, keep.running(on_fail="pass") as awake:
            # Linux with no desktop has no way to, and does not fall asleep.
            if not awake.active and (sys.platform != "linux" or "XDG_CURRENT_DESKTOP" in os.environ):
                log.warning("Cannot keep this computer awake; turn its sleep off yourself.")
            yield opened

    def open_camera(self, address: str, size: tuple[int, int] | None) -> "AbstractContextManager[Camera]":
        from robodraw.vision.camera.sources import WANTED_SIZE, open_camera

        return open_camera(address, size or WANTED_SIZE)


@dataclass(frozen=True)
class Rig:
    profile: Profile
    port: str
    operator: Operator = field(default_factory=Operator)
    camera: str | None = None  # its address
    unlock: bool = False  # an alarm may be cleared without asking
    pen_at: PenAt | None = None  # the user's word, where the machine cannot know
    hardware: Hardware = field(default_factory=Hardware)

    def __post_init__(self) -> None:
        if self.pen_at not in (None, *get_args(PenAt)):
            raise RobodrawError(f"--pen-at cannot be {self.pen_at}; use origin or stop.")
        for flag, name in ("--port", self.port), ("--camera", self.camera or ""):
            if not name.isprintable():  # a journal could not hold it, and OpenCV crashes on it
                raise RobodrawError(f"{flag} {name!a} is not plain text; give the device another name.")


def same_port(first: str, second: str) -> bool:
    return device_of(first) == device_of(second)


def device_of(port: str) -> str:
    """A link such as /dev/serial/by-id/... and the device that it leads to are one port."""
    return os.path.realpath(port) if Path(port).is_absolute() else port
