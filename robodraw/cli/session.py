"""All that surrounds a command which moves a real machine: its port, its terminal, and staying awake."""

import hashlib
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from robodraw.cli.shared import console
from robodraw.core import storage
from robodraw.core.errors import RobodrawError

if TYPE_CHECKING:
    from robodraw.jobs.job import Job
    from robodraw.jobs.operator import Operator
    from robodraw.machine.drivers import Port
    from robodraw.machine.profile import Profile

UnlockOption = Annotated[
    bool,
    typer.Option("--unlock", help="Clear an alarm on a machine that cannot home; --yes alone never does."),
]


def chosen_port(port: str | None) -> str:
    """The named port, or the one that `setup` saved. None is ever guessed: it could be another machine's."""
    from robodraw.machine.defaults import load_defaults
    from robodraw.machine.drivers.ports import list_ports

    if port := port or load_defaults().port:
        return full_port_name(port)
    likely = " or ".join(found.device for found in list_ports() if found.likely)
    choice = likely or "with one from `robodraw ports`"
    raise RobodrawError(f"No port is chosen; run `robodraw setup`, or pass --port {choice}.")


def full_port_name(port: str) -> str:
    """A name that holds in any folder. A link is kept as it is: /dev/serial/by-id outlasts a replugging."""
    return str(Path(port).absolute()) if Path(port).is_symlink() or Path(port).is_char_device() else port


def require_someone(yes: bool | None) -> None:
    """Refuse at once what could only hang. `yes` is None for a command that has no --yes."""
    from robodraw.cli.terminal import has_keyboard

    if not yes and not has_keyboard():
        instead = "" if yes is None else ", or pass --yes once the sheet and the pen are in place"
        raise RobodrawError(
            f"There is no terminal to ask in before the machine moves; run this in one{instead}."
        )


@contextmanager
def at_terminal(yes: bool) -> Iterator["Operator"]:
    from wakepy import keep

    from robodraw.cli.terminal import TerminalOperator, handling

    operator = TerminalOperator(yes=yes)
    console.file = _Unfailing(operator)  # type: ignore[assignment]
    interrupt = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's `&` ignores it
    try:
        with (
            operator.attending(),
            handling("SIGTERM", lambda: signal.raise_signal(signal.SIGINT)),
            keep.running(on_fail="pass") as awake,
        ):
            # Linux with no desktop has no way to, and does not fall asleep.
            if not awake.active and (sys.platform != "linux" or "XDG_CURRENT_DESKTOP" in os.environ):
                console.print("Cannot keep this computer awake; turn its sleep off yourself.", style="yellow")
            yield operator
    except KeyboardInterrupt:
        raise RobodrawError("Interrupted.") from None
    finally:
        signal.signal(signal.SIGINT, interrupt)


@contextmanager
def opened(name: str, baud: int) -> Iterator["Port"]:
    """The lock comes first, as merely opening a port can reset the board on it."""
    from filelock import FileLock, Timeout

    from robodraw.machine.drivers.ports import open_port

    folder = storage.home() / "locks"
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            device = name if "://" in name else os.path.realpath(name)
            digest = hashlib.sha256(os.fsencode(device)).hexdigest()[:16]
            stack.enter_context(FileLock(folder / digest, timeout=0))
        except Timeout:
            raise RobodrawError(f"The port {name} is busy with another robodraw; let that finish.") from None
        except OSError as error:
            raise RobodrawError(
                f"Cannot write in {folder.parent}: {error.strerror}; set ROBODRAW_HOME to another folder."
            ) from error
        yield stack.enter_context(open_port(name, baud))


@contextmanager
def attend(profile: "Profile", port: str | None, yes: bool) -> Iterator[tuple["Port", str, "Operator"]]:
    """The open port, its name, and whoever is at the terminal."""
    require_someone(yes)
    name = chosen_port(port)
    with at_terminal(yes) as operator, opened(name, profile.link.baud) as connection:
        yield connection, name, operator


@contextmanager
def by_hand(profile: "Profile", port: str | None) -> Iterator["Job"]:
    """A connection for a command that the user steers, and that leaves no journal."""
    from robodraw.jobs.job import Job
    from robodraw.jobs.journal import Journal

    require_someone(None)
    with (
        attend(profile, port, False) as (connection, name, operator),
        Job(connection, profile, operator, Journal.new(profile, name, "")) as job,
    ):
        yield job


class _Unfailing(io.TextIOBase):
    """stderr, for a plot that must outlive its terminal or the reader of its pipe."""

    def __init__(self, operator: "Operator") -> None:
        self._operator = operator

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return sys.stderr.encoding

    def isatty(self) -> bool:
        return sys.stderr.isatty()

    def fileno(self) -> int:
        return sys.stderr.fileno()

    def write(self, text: str) -> int:
        try:
            sys.stderr.write(text)
            sys.stderr.flush()
        except OSError:
            self._operator.listening = False
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
        return len(text)
