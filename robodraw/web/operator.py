"""The operator in a browser: questions and events go on the StateBoard, and answers come from any page."""

import itertools
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from robodraw.core.errors import RobodrawError
from robodraw.jobs import events
from robodraw.jobs.operator import Operator, Request, Stopped
from robodraw.jobs.questions import Answer, Jog, Question, Wait
from robodraw.jobs.supervisors.events import AwaitingSheet, SheetFailed, SheetFinished, YourTurn
from robodraw.web.errors import Conflict
from robodraw.web.job_ink import JobInk
from robodraw.web.state import Choice, JobView, PadView, QuestionView, Remark, SheetCheckView, StateBoard

MOST_REMARKS = 30  # the latest are kept
PEN_ANSWERS = ("raise", "lower")  # which a jog pad also gives
ADJUSTMENTS = (*PEN_ANSWERS, "more", "less", "swap", "again")  # after these, the question comes back

_question_ids = itertools.count(1)


class WebOperator(Operator):
    """Of one job. Somebody is always there: a question waits for as long as no page is open."""

    yes, present = False, True

    def __init__(self, board: StateBoard, plain: Callable[[str], str], view: JobView) -> None:
        """`plain` takes the server's temporary folders out of a message."""
        self.view, self.ink, self.plain = view, JobInk(board), plain
        self.question_picture: Path | None = None
        self.check_picture: Path | None = None
        self._board = board
        self._changed = threading.Condition()
        self._question: Question | None = None
        self._answer: Answer | None = None
        self._last_told = events.Event()
        self._pen_lowered = False  # by an answer
        self._stop_delivered = False

    # For the job's thread

    def answer(self, question: Question) -> Answer:
        with self._changed:
            if isinstance(question, Wait) and self.view.requested != "stop":
                if self.view.requested == "park":
                    return "park"
                self.show(requested=None)
            self._question, self._answer, self.question_picture = question, None, question.picture
            self.show(question=_view_of(question), prompt="")
            self._changed.wait_for(lambda: self._answer is not None or self.view.requested == "stop")
            answer, self._question = self._answer, None
            if answer is None or self.view.requested == "stop":
                answer = self._stop_at(question)
            if answer in PEN_ANSWERS:
                self._pen_lowered = answer == "lower"
            elif not isinstance(answer, Jog) and answer not in ADJUSTMENTS:
                self._pen_lowered = False
                self.show(question=None)
            return answer

    def tell(self, event: events.Event) -> None:
        self.ink.follow(event)
        match event:
            case events.DrawingBegan():
                self.show(drawing=True, question=None, prompt="", sheet=self.ink.sheet or self.view.sheet)
            case events.DrawingEnded():
                self.show(drawing=False)
            case events.SheetChanged():
                self.show(sheet=self.ink.sheet, sheet_check=None)
            case events.SheetChecked(report=report, picture=picture):
                self.check_picture = picture
                figures = {name: report.figures()[name] for name in ("on_paper", "missing", "repaired_mm")}
                self.show(sheet_check=SheetCheckView(text=f"{report}.", has_picture=bool(picture), **figures))
            case AwaitingSheet() if isinstance(self._last_told, SheetFinished | SheetFailed):
                both = f"{self._last_told.text} {event.text}"  # or nobody could read the first
                self.show(headline=both, prompt=event.text)
            case AwaitingSheet() | YourTurn():
                self.show(headline=event.text, prompt=event.text)
            case _ if event.text:
                self.show(prompt=self.view.prompt if isinstance(event, events.Caution) else "")
                self.remark(event.text, caution=isinstance(event, events.Caution))
        self._last_told = event

    def request(self) -> Request | None:
        """A pause stands until it is granted: the job may be waiting for a hand when it first asks."""
        with self._changed:
            request = self.view.requested
            if request == "park":  # or the trip to the parking place would be interrupted in turn
                self.show(requested=None)
            self._stop_delivered |= request == "stop"
            return request

    def takes_interrupt(self) -> bool:
        """True once, for a stop that finds the machine homing or parking, when no `request` is asked for."""
        with self._changed:
            due = self.view.requested == "stop" and not self._stop_delivered and not self.view.drawing
            self._stop_delivered |= due
            return due

    def remark(self, text: str, *, caution: bool = False) -> None:
        text = self.plain(text)
        with self._changed:
            remarks = [*self.view.remarks, Remark(text=text, caution=caution)]
            self.show(remarks=remarks[-MOST_REMARKS:], headline=text)

    def show(self, **changes: Any) -> None:
        with self._changed:
            self.view = self.view.model_copy(update=changes)
            self._board.publish(job=self.view)

    # For requests from the page

    def give_answer(self, question_id: int, answer: Answer) -> None:
        with self._changed:
            shown, question = self.view.question, self._question
            if not (question and shown and shown.open and shown.id == question_id):
                raise Conflict("That question has been answered already.")
            if not _fits(answer, question):
                raise RobodrawError("That is no answer to this question; choose one of those shown.")
            self._answer = answer
            self.show(question=shown.model_copy(update={"open": False}))
            self._changed.notify_all()

    def ask_for(self, request: Request) -> None:
        with self._changed:
            is_waiting = isinstance(self._question, Wait) and self._answer is None
            if self.view.state != "running" or self.view.requested == "stop":
                return
            if is_waiting and request == "park":
                self._answer = "park"
            elif not (is_waiting and request == "pause"):
                self.show(requested=request)
            self._changed.notify_all()

    def _stop_at(self, question: Question) -> Answer:
        """A pen that was lowered to seat it is raised first; the question then comes back."""
        if self._pen_lowered and _fits("raise", question):
            return "raise"
        self._stop_delivered = True
        raise Stopped("Stopped.")


def _fits(answer: Answer, question: Question) -> bool:
    if isinstance(answer, Jog):
        return question.pad is not None
    if isinstance(answer, str):
        return answer in question.choices or (answer in PEN_ANSWERS and question.pad is not None)
    return not question.choices


def _view_of(question: Question) -> QuestionView:
    return QuestionView(
        id=next(_question_ids),
        type=type(question).__name__,
        text=question.text,
        status=question.status,
        choices=[Choice(value=value, label=label) for value, label in question.choices.items()],
        pad=PadView(has_z=question.pad.has_z) if question.pad else None,
        has_picture=question.picture is not None,
    )
