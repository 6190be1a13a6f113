"""One job at a time, on a thread of the server's, so that it needs no page to stay open."""

import contextvars
import itertools
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

from robodraw.core import jit
from robodraw.core.errors import RobodrawError, plain_errors
from robodraw.jobs.operator import Declined, Stopped, Unanswered
from robodraw.jobs.rig import Hardware
from robodraw.machine.drivers import Port
from robodraw.machine.drivers.ports import PortInfo
from robodraw.machine.profile_tables import LinkSettings
from robodraw.web.errors import Conflict
from robodraw.web.operator import WebOperator
from robodraw.web.state import JobKind, JobView, ProgressView, StateBoard

if TYPE_CHECKING:
    from robodraw.vision.camera.sources import Camera

log = logging.getLogger(__name__)

Work = Callable[[], str]  # a workbench call; it returns how it went, in words
MakeOperator = Callable[[JobView], WebOperator]


class JobRunner:
    """`after` is called on the job's thread when it has ended, before any page is told so."""

    def __init__(self, board: StateBoard, after: Callable[[], None]) -> None:
        self.operator: WebOperator | None = None  # of the latest job
        self._board, self._after = board, after
        self._ids = itertools.count(1)
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    @property
    def is_busy(self) -> bool:
        return self.operator is not None and self.operator.view.state == "running"

    @contextmanager
    def idle(self) -> Iterator[None]:
        """No job is running, and none begins during the block."""
        with self._lock:
            if self.is_busy:
                raise Conflict("The machine is busy with another job; let that finish, or stop it.")
            yield

    def start(
        self, kind: JobKind, make_operator: MakeOperator, prepare: Callable[[WebOperator], Work]
    ) -> JobView:
        """What `prepare` refuses is the request's failure, and no job has begun."""
        with self.idle():
            operator = make_operator(JobView(id=next(self._ids), kind=kind, title=""))
            work = prepare(operator)
            self.operator = operator
            self._board.publish(job=operator.view, progress=ProgressView())
            context = contextvars.copy_context()  # which holds the home folder
            self._thread = threading.Thread(target=context.run, args=(self._run, operator, work), name="job")
            self._thread.start()
            return operator.view

    def present(self) -> WebOperator:
        if self.operator is None:
            raise Conflict("No job has been started.")
        return self.operator

    def stop_and_wait(self) -> None:
        if self.operator and self._thread:
            self.operator.ask_for("stop")
            self._thread.join()

    def _run(self, operator: WebOperator, work: Work) -> None:
        state, before = "failed", self._board.state.unfinished
        try:
            with _logged_to(operator), plain_errors():
                outcome, state = work(), "finished"
        except (RobodrawError, KeyboardInterrupt) as error:
            outcome, state = str(error) or "Stopped.", _state_after(error)
        except Exception as error:
            log.exception("The job failed.")
            outcome = f"The job failed ({type(error).__name__}: {error}); this is a fault in robodraw."
        outcome = operator.plain(outcome)
        log.info("%s: %s", operator.view.title, outcome)
        try:
            self._after()
        finally:
            left = (one for one in self._board.state.unfinished if one.state == "stopped")
            resumable = (one.job for one in left if one not in before or one.job == operator.view.unfinished)
            operator.show(unfinished=next(resumable, None))
            operator.show(
                state=state, outcome=outcome, question=None, requested=None, drawing=False, prompt=""
            )


def _state_after(error: BaseException) -> str:
    cause = error.__cause__ if isinstance(error, Stopped) and error.__cause__ else error
    if isinstance(cause, Declined):
        return "cancelled"
    return "stopped" if isinstance(cause, Stopped | Unanswered | KeyboardInterrupt) else "failed"


@contextmanager
def _logged_to(operator: WebOperator) -> Iterator[None]:
    """What this thread logs would otherwise reach only the server's terminal."""
    thread = threading.get_ident()

    class Remarks(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread != thread:
                return
            if record.name == jit.__name__:  # a wait, which is no news once it is over
                operator.show(headline=record.getMessage())
            else:
                operator.remark(record.getMessage(), caution=record.levelno >= logging.WARNING)

    logger, handler = logging.getLogger("robodraw"), Remarks()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


class StoppableHardware(Hardware):
    """Makes the page's Stop what Ctrl-C is in a terminal: it also ends a wait for homing or for a move."""

    def __init__(self, hardware: Hardware, operator: WebOperator) -> None:
        self._hardware, self._operator = hardware, operator

    def ports(self) -> list[PortInfo]:
        return self._hardware.ports()

    @contextmanager
    def open_port(self, port: str, link: LinkSettings) -> Iterator[Port]:
        with self._hardware.open_port(port, link) as opened:
            yield _StoppablePort(opened, self._operator)

    def open_camera(self, address: str, size: tuple[int, int] | None) -> "AbstractContextManager[Camera]":
        return self._hardware.open_camera(address, size)


class PortWrapper:
    """A port that passes everything on."""

    def __init__(self, port: Port) -> None:
        self._port = port

    def __getattr__(self, name: str) -> Any:
        return getattr(self._port, name)

    @property
    def timeout(self) -> float | None:
        return self._port.timeout

    @timeout.setter
    def timeout(self, seconds: float | None) -> None:
        self._port.timeout = seconds

    @property
    def in_waiting(self) -> int:
        return self._port.in_waiting

    def read(self, size: int = 1, /) -> bytes:
        return self._port.read(size)

    def write(self, data: bytes, /) -> int | None:
        return self._port.write(data)


class _StoppablePort(PortWrapper):
    def __init__(self, port: Port, operator: WebOperator) -> None:
        super().__init__(port)
        self._operator = operator

    def read(self, size: int = 1, /) -> bytes:
        data = super().read(size)
        if size and not data and self._operator.takes_interrupt():  # in a silence, no reply is half read
            raise KeyboardInterrupt
        return data
