"""The ink of the job in hand, as layers that a page fetches once and then reveals as they are confirmed."""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from robodraw.core.pens import Pen
from robodraw.jobs import events
from robodraw.machine.motion.program import Program
from robodraw.machine.profile import Profile
from robodraw.machine.sheet import Sheet
from robodraw.web.errors import Missing
from robodraw.web.state import LayerView, ProgressView, SheetView, StateBoard
from robodraw.web.strokes import encode_lines, encode_program, from_top, view_of

MOST_LAYERS = 100  # on one sheet; each of the robot's turns is one
MISSING_COLOUR = "#e5383b"

_layer_ids = itertools.count(1)


@dataclass
class _Layer:
    id: int
    role: Literal["plan", "repair", "missing"]
    encoded: Callable[[], bytes]  # called by the first page that asks, as the job's thread cannot wait
    program: Program | None = None
    steps: float = 0.0


class JobInk:
    def __init__(self, board: StateBoard) -> None:
        self.profile: Profile | None = None  # without one, as in setting up, only the time is shown
        self._board = board
        self._sheet: Sheet | None = None
        self._layers: list[_Layer] = []
        self._active: _Layer | None = None
        self._resumed: _Layer | None = None  # stands in until the job takes its program up again
        self._progress = events.Progress(0, 0, 0)

    @property
    def sheet(self) -> SheetView | None:
        return view_of(self._sheet, self.profile) if self._sheet and self.profile else None

    def encoded(self, layer_id: int) -> bytes:
        for layer in self._layers:
            if layer.id == layer_id:
                return layer.encoded()
        raise Missing("That ink belongs to an earlier sheet.")

    def recall(self, program: Program, sheet: Sheet | None, steps: float) -> None:
        """Show how far a job had come, while it asks where the pen is."""
        self._begin(events.DrawingBegan(program, sheet, Pen()))
        self._resumed = self._active
        self.follow(events.Progress(steps, 0, 0))

    def follow(self, event: events.Event) -> None:
        match event:
            case events.DrawingBegan():
                self._begin(event)
            case events.Progress():
                if self._active:
                    self._active.steps = event.steps
                if not (self._active and self._active.role == "repair"):  # which has a clock of its own
                    self._progress = event
            case events.SheetChanged():
                self._sheet, self._layers = event.sheet, []
            case events.SheetChecked(report=report) if self._sheet:
                colours = [MISSING_COLOUR] * len(report.missing)
                encoded = functools.partial(encode_lines, report.missing, colours, from_top(self._sheet))
                self._layers = [*self._plans(), _Layer(next(_layer_ids), "missing", encoded)]
            case _:
                return
        layers = [LayerView(id=layer.id, role=layer.role, steps=layer.steps) for layer in self._layers]
        done, seconds = self._progress.seconds_done, self._progress.seconds
        self._board.publish(progress=ProgressView(layers=layers, seconds_done=done, seconds=seconds))

    def _begin(self, began: events.DrawingBegan) -> None:
        self._sheet = began.sheet
        if not began.is_repair:
            self._layers = [layer for layer in self._layers if layer is not self._resumed]
        self._active = next((layer for layer in self._layers if layer.program is began.program), None)
        if self._active or not (began.sheet and self.profile):
            return
        encoded = functools.cache(functools.partial(encode_program, began.program, began.sheet, self.profile))
        self._active = _Layer(
            next(_layer_ids), "repair" if began.is_repair else "plan", encoded, began.program
        )
        self._layers = [*self._plans(), self._active][-MOST_LAYERS:]

    def _plans(self) -> list[_Layer]:
        """Only the latest repair or finding is kept, so a long job does not pile them up."""
        return [layer for layer in self._layers if layer.role == "plan"]
