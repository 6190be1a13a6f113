"""A simulated machine on a real pseudo-terminal. By hand: `python -m tests.machine.pty_machine [PROFILE]`."""

import os
import select
import sys
import threading
import time
from contextlib import contextmanager

from robodraw.machine.profile import REFERENCE, load_profile
from robodraw.simulator.firmware import simulated_machine


@contextmanager
def serve(sim, speed=50.0):
    """Yield a port's path. The machine runs `speed` times as fast as the clock, and sees each new opening."""
    import tty

    master, slave = os.openpty()
    path = os.ttyname(slave)
    tty.setraw(slave)
    os.close(slave)  # the master now hangs up whenever no host has the port open
    ended = threading.Event()
    thread = threading.Thread(target=_relay, args=(sim, master, speed, ended), daemon=True)
    thread.start()
    try:
        yield path
    finally:
        ended.set()
        thread.join()
        os.close(master)
        sim.settle()


def _relay(sim, master, speed, ended):
    poller, port, last = select.poll(), None, time.monotonic()
    poller.register(master, select.POLLIN)
    while not ended.is_set():
        events = dict(poller.poll(2)).get(master, 0)
        sim.idle((time.monotonic() - last) * speed)
        last = time.monotonic()
        if events == select.POLLHUP:
            port = None
            time.sleep(0.01)
            continue
        if port is None:
            time.sleep(0.05)  # pyserial empties the input as it opens a port, which would lose the greeting
            port = sim.open()
        if events & select.POLLIN and (data := os.read(master, 4096)) and not port.failure:
            sim.carry(data)
        if port.in_waiting and not port.failure:
            os.write(master, port.read(port.in_waiting))


if __name__ == "__main__":
    machine = simulated_machine(load_profile(sys.argv[1] if len(sys.argv) > 1 else REFERENCE))
    with serve(machine, speed=1.0) as name:
        input(f"Serving on {name}; press Enter to stop. ")
    print(f"{len(machine.paper.strokes)} strokes in {machine.job_seconds:.1f} s")
