"""Finding and opening serial ports, with failures that name their fix."""

import errno
import sys
from typing import NamedTuple

import serial
from serial.tools.list_ports import comports

from robodraw.core.errors import RobodrawError
from robodraw.machine.drivers.link import READ_SECONDS

# USB vendors of controller boards and their serial bridges.
_VENDORS = {0x0403, 0x0483, 0x10C4, 0x16C0, 0x1A86, 0x1D50, 0x2341, 0x2A03, 0x2E8A, 0x303A}


class PortInfo(NamedTuple):
    device: str
    description: str
    likely: bool  # its USB vendor makes the chips that plotters use


def list_ports() -> list[PortInfo]:
    """The likely ones first."""
    ports = (PortInfo(port.device, port.description, port.vid in _VENDORS) for port in comports())
    return sorted(ports, key=lambda port: (not port.likely, port.device))


def open_port(url: str, baud: int) -> serial.Serial:
    """Open anything that `serial.serial_for_url` takes, and keep a second robodraw off it."""
    try:
        return serial.serial_for_url(url, baud, timeout=READ_SECONDS, write_timeout=5, exclusive=True)
    except (OSError, ValueError) as error:
        raise RobodrawError(_advice(url, error)) from error


def _advice(url: str, error: Exception) -> str:
    number, text = getattr(error, "errno", None), str(error)
    # On Windows pyserial passes the cause on only as text, and "access denied" there means busy.
    if number in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in text:
        return f"The port {url} is busy; close the other robodraw, sender or serial monitor that has it open."
    if number in (errno.EACCES, errno.EPERM):
        fix = "run `sudo usermod -aG dialout $USER` (uucp on Arch) and log in again"
        return f"You may not open {url}; {fix if sys.platform == 'linux' else 'check its permissions'}."
    if number in (errno.ENOENT, errno.ENODEV, errno.ENXIO) or "FileNotFoundError" in text:
        others = " or ".join(port.device for port in list_ports() if port.likely)
        driver = "check the cable and the USB driver (often CH340 or CP210x), then see `robodraw ports`"
        return f"There is no port {url}; {f'try {others}' if others else driver}."
    return f"{url} does not open as a serial port ({text}); choose one from `robodraw ports`."
