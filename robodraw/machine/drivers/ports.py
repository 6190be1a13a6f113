"""Finding, locking and opening serial ports, with failures that name their fix."""

import errno
import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import serial
from filelock import FileLock, Timeout
from serial.tools.list_ports import comports

from robodraw.core import storage
from robodraw.core.errors import RobodrawError
from robodraw.machine.drivers.link import READ_SECONDS

WRITE_SECONDS = 5.0  # a port that takes no bytes for this long is dead
# USB vendors of controller boards and their serial bridges.
_VENDORS = {0x0403, 0x0483, 0x10C4, 0x16C0, 0x1A86, 0x1D50, 0x2341, 0x2A03, 0x2E8A, 0x303A}

_EBB = (0x04D8, 0xFD92)  # its USB vendor and product


class PortInfo(NamedTuple):
    device: str
    description: str
    likely: bool  # its USB vendor makes the chips that plotters use


def list_ports() -> list[PortInfo]:
    """The likely ones first."""
    ports = (
        PortInfo(port.device, "EBB board (AxiDraw, NextDraw or a clone)", True)
        if (port.vid, port.pid) == _EBB
        else PortInfo(port.device, port.description, port.vid in _VENDORS)
        for port in comports()
    )
    return sorted(ports, key=lambda port: (not port.likely, port.device))


def full_port_name(name: str) -> str:
    """A name that holds in any folder. A link is kept as it is: /dev/serial/by-id outlasts a replugging."""
    if "://" in name:
        return name
    if sys.platform == "win32":  # where merely asking about a port as a file opens it
        return name.removeprefix("\\\\.\\").upper()
    return str(Path(name).absolute()) if os.path.lexists(name) else name


@contextmanager
def locked_port(name: str, baud: int, *, dtr: bool = True) -> Iterator[serial.Serial]:
    """The open port. The lock comes first, as merely opening a port can reset the board on it."""
    folder = storage.home() / "locks"
    device = full_port_name(name) if "://" in name or sys.platform == "win32" else os.path.realpath(name)
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            digest = hashlib.sha256(os.fsencode(device)).hexdigest()[:16]
            stack.enter_context(FileLock(folder / digest, timeout=0))
        except Timeout:
            raise RobodrawError(f"The port {name} is busy with another robodraw; let that finish.") from None
        except OSError as error:
            raise RobodrawError(
                f"Cannot write in {folder.parent}: {error.strerror}; set ROBODRAW_HOME to another folder."
            ) from error
        yield stack.enter_context(open_port(name, baud, dtr=dtr))


def open_port(url: str, baud: int, *, dtr: bool = True) -> serial.Serial:
    """Open anything that `serial.serial_for_url` takes. `dtr` is the level of DTR and RTS."""
    write_timeout = None if url.lower().startswith("rfc2217://") else WRITE_SECONDS  # pyserial has none there
    try:
        port = serial.serial_for_url(
            url, baud, timeout=READ_SECONDS, write_timeout=write_timeout, exclusive=True, do_not_open=True
        )
        port.dtr = port.rts = dtr
        port.open()
    except (OSError, ValueError, TypeError) as error:  # pyserial's TypeError is a URL with no port number
        raise RobodrawError(_advice(url, error)) from error
    _keep_dtr_on_closing(port)
    return port


def _keep_dtr_on_closing(port: serial.Serial) -> None:
    """An Arduino restarts, and forgets its position, when DTR rises. If DTR never falls, it cannot rise.

    This is set on opening, so that it also holds when robodraw is killed. Windows has no such setting.
    """
    if sys.platform != "win32" and isinstance(port, serial.Serial):
        import termios

        with suppress(termios.error):  # macOS refuses it at an unusual baud rate; the board then restarts
            modes = termios.tcgetattr(port.fileno())
            modes[2] &= ~termios.HUPCL
            termios.tcsetattr(port.fileno(), termios.TCSANOW, modes)
        port.baudrate = port.baudrate  # the termios module cannot carry a rate such as 250000


def _advice(url: str, error: Exception) -> str:
    number, text = getattr(error, "errno", None), str(error)
    if url.lower().startswith(("socket://", "rfc2217://")):
        return (
            f"Cannot connect to {url} ({text}); check its host and port number, and that it is switched on."
        )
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
