"""The server's end of the planning process: starting it, giving it orders, and replacing it if it dies."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from robodraw.web.planning.messages import PlanOrder, Reply

STUCK_SECONDS = 120.0  # for a cancelled plan to let go; compiling a loop on a Raspberry Pi may take a minute
DIED = "Planning ended suddenly, as it does when memory runs out; try a smaller picture or less detail."


class PlanningProcess:
    """`hear` gets each reply, on a thread of its own."""

    def __init__(self, scratch: Path, home: Path, hear: Callable[[Reply], None], *, warm: bool) -> None:
        self._command = [sys.executable, "-P", "-m", "robodraw.web.planning.worker", str(scratch)]
        self._command += ["--warm"] if warm else []
        self._environment = os.environ | {"ROBODRAW_HOME": str(home)}
        self._hear = hear
        self._lock = threading.RLock()
        self._latest: PlanOrder | None = None
        self._sent: PlanOrder | None = None  # not yet taken up; one at a time, so the pipe never fills
        self._watchdog: threading.Timer | None = None
        self._process: subprocess.Popen[bytes] | None = self._start()

    def order(self, order: PlanOrder) -> None:
        with self._lock:
            self._latest = order
            if self._sent is None:
                self._send(order)

    def close(self) -> None:
        with self._lock:
            process, self._process = self._process, None
            self._taken_up()
        if process:
            process.kill()
            process.wait()

    def _start(self) -> subprocess.Popen[bytes]:
        # In a session of its own, it outlives a closed terminal as the server does.
        process = subprocess.Popen(
            self._command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=self._environment,
            start_new_session=True,
        )
        threading.Thread(target=self._listen, args=(process,), name="planning", daemon=True).start()
        return process

    def _send(self, order: PlanOrder) -> None:
        process = self._process = self._process or self._start()
        self._sent = order
        self._watchdog = threading.Timer(STUCK_SECONDS, self._replace, (process,))
        self._watchdog.daemon = True
        self._watchdog.start()
        assert process.stdin
        with suppress(OSError):  # its listener tells of a process that has died
            process.stdin.write(order.model_dump_json().encode() + b"\n")
            process.stdin.flush()

    def _taken_up(self) -> None:
        self._sent = None
        if self._watchdog:
            self._watchdog.cancel()

    def _replace(self, process: subprocess.Popen[bytes]) -> None:
        with self._lock:
            if process is self._process and self._sent and self._latest:
                self.close()
                self._send(self._latest)

    def _listen(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdout
        with suppress(OSError), process:
            for line in process.stdout:
                if not line.endswith(b"\n"):
                    break
                reply = Reply.model_validate_json(line)
                with self._lock:
                    if self._sent and self._latest and reply.revision == self._sent.revision:
                        self._taken_up()
                        if self._latest.revision != reply.revision:
                            self._send(self._latest)
                self._hear(reply)
        with self._lock:
            if process is not self._process:
                return
            self._process, latest = None, self._latest
            self._taken_up()
        if latest:
            self._hear(Reply(revision=latest.revision, error=DIED))
