"""The planning process: `python -m robodraw.web.planning.worker FOLDER`, with orders on its stdin."""

import _thread
import gc
import logging
import os
import queue
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import FrameType
from typing import TextIO

from robodraw.batch import plan_sheets
from robodraw.core import jit
from robodraw.core.errors import RobodrawError, plain_errors
from robodraw.core.options import PlanOptions
from robodraw.core.reuse import reusing
from robodraw.machine.choosing import choose_profile
from robodraw.web.planning.describe import describe, type_of
from robodraw.web.planning.messages import PlanOrder, Reply, plan_folder, previews_folder, setting_of
from robodraw.web.planning.plan_files import write_plans
from robodraw.web.state import PreviewsView, Remark, SourceType

CANCEL_SECONDS = 0.02  # between two tries to cancel
TELL_OF_WAITS = (jit.__name__, "robodraw.sources.portrait.model")  # logs that are stale once there is a plan
UNSAFE_TO_CANCEL = ("importlib", "_frozen_importlib", "numba")  # cut short, these stay broken


class Superseded(BaseException):
    """A newer order has come."""


class Worker(logging.Handler):
    """Also the handler of robodraw's log, whose lines are the remarks on a plan."""

    def __init__(self, scratch: Path, replies: TextIO) -> None:
        super().__init__()
        self._scratch, self._replies = scratch, replies
        self._orders: queue.SimpleQueue[PlanOrder] = queue.SimpleQueue()
        self._arrived = threading.Event()
        self._cancellable = False
        self._latest_type: dict[Path, SourceType] = {}  # what the latest plan took its files for
        self._revision = 0
        self._remarks: list[Remark] | None = None  # while a plan is being made

    def run(self, warm_ups: list[Callable[[], object]]) -> None:
        signal.signal(signal.SIGINT, self._cancel)
        for task in self._listen, self._keep_cancelling:
            threading.Thread(target=task, daemon=True).start()
        while True:
            if warm_ups and self._orders.empty():
                if self._attempt(warm_ups[0]):
                    warm_ups.pop(0)
                continue
            order = self._orders.get()
            self._reply(Reply(revision=order.revision))
            if self._orders.empty() and (order.sources or order.options):
                self._attempt(partial(self._plan, order))
                self._attempt(partial(self._preview, order))

    def emit(self, record: logging.LogRecord) -> None:
        if self._remarks is None:
            return
        self._reply(Reply(revision=self._revision, doing=record.getMessage()))
        if record.name not in TELL_OF_WAITS:
            self._remarks.append(Remark(text=record.getMessage(), caution=record.levelno >= logging.WARNING))

    def _plan(self, order: PlanOrder) -> None:
        remarks: list[Remark] = []
        self._revision, self._remarks = order.revision, remarks
        # A plan that was cancelled at the wrong moment may have left a filter or a handler behind.
        self.filters, logging.getLogger("robodraw").handlers = [], [self]
        try:
            with plain_errors():
                options = PlanOptions.parse(**order.options)
                profile = choose_profile(order.machine, options, real=False)
                setting = setting_of(profile)
                plans = plan_sheets(order.sources, profile, options)
                write_plans(plans, plan_folder(self._scratch, order.revision))
                plan = describe(order.revision, plans, order.sources, options)
            self._latest_type = dict.fromkeys(order.sources, plan.source_type)
            reply = Reply(revision=order.revision, plan=plan, setting=setting, remarks=remarks)
        except RobodrawError as error:
            reply = Reply(revision=order.revision, error=str(error), remarks=remarks)
        except Exception as error:
            traceback.print_exc()
            fault = f"Planning failed ({type(error).__name__}); the server's terminal has the details."
            reply = Reply(revision=order.revision, error=fault, remarks=remarks)
        finally:
            self._remarks = None
        self._reply(reply)

    def _preview(self, order: PlanOrder) -> None:
        if len(order.sources) != 1 or type_of(order.sources):
            self._reply(Reply(revision=order.revision, previews=PreviewsView()))
            return
        from robodraw.web.planning.previews import previews_in

        previews = previews_in(previews_folder(self._scratch))
        source, options = order.sources[0], PlanOptions.parse(**order.options)
        for ready in previews.make(source, options, self._latest_type.get(source)):
            self._reply(Reply(revision=order.revision, previews=ready))

    def _attempt(self, task: Callable[[], object]) -> bool:
        """Returns whether it came to an end before a newer order did."""
        try:
            try:
                self._cancellable = True
                if not self._orders.empty():
                    return False
                task()
            finally:
                self._cancellable = False
        except Superseded:
            return False
        except Exception:  # a thumbnail is not worth the warm models
            traceback.print_exc()
        return True

    def _reply(self, reply: Reply) -> None:
        cancellable, self._cancellable = self._cancellable, False  # a line is never left half written
        print(reply.model_dump_json(), file=self._replies, flush=True)
        self._cancellable = cancellable

    def _listen(self) -> None:
        for line in sys.stdin.buffer:
            self._orders.put(PlanOrder.model_validate_json(line))
            self._arrived.set()
        os._exit(0)  # the server has gone

    def _keep_cancelling(self) -> None:
        while self._arrived.wait():
            self._arrived.clear()
            while not self._orders.empty():
                _thread.interrupt_main()
                time.sleep(CANCEL_SECONDS)

    def _cancel(self, _: int, frame: FrameType | None) -> None:
        modules = (str(caller.f_globals.get("__name__")) for caller, _ in traceback.walk_stack(frame))
        wanted = self._cancellable and not self._orders.empty()
        if wanted and not any(module.startswith(UNSAFE_TO_CANCEL) for module in modules):
            self._cancellable = False
            raise Superseded


def _warm_up(**options: str) -> None:
    """Plan a ring, so that the libraries, loops and weights are loaded before anybody waits for them."""
    import numpy as np

    radius = np.hypot(*(np.mgrid[:200, :200] - 100))
    ring = np.where(np.abs(radius - 60) < 2, 0, 255).astype(np.uint8)
    _ = plan_sheets([ring], choose_profile("grbl-servo", real=False), PlanOptions.parse(**options))[0].summary


def main() -> None:
    gc.set_threshold(100_000)  # as the command line does: imports make many objects, and no garbage
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a library prints is no reply
    worker = Worker(Path(sys.argv[1]), replies)
    logger = logging.getLogger("robodraw")
    logger.handlers, logger.propagate = [worker], False
    logger.setLevel(logging.INFO)
    warm = "--warm" in sys.argv[2:]
    with reusing():
        worker.run([partial(_warm_up, style=style) for style in ("auto", "sketch") if warm])


if __name__ == "__main__":
    main()
