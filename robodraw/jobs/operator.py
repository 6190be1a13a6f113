"""Whoever is at the machine: a terminal, a web page, a simulated owner, or nobody."""

import logging
from typing import Literal

from robodraw.core.errors import RobodrawError
from robodraw.jobs.events import Caution, Event
from robodraw.jobs.questions import Answer, Question

log = logging.getLogger(__name__)

Request = Literal["pause", "park", "stop"]


class Operator:
    """Nobody, who said --yes beforehand. A subclass puts somebody behind it."""

    yes = True  # take each question's default, and ask only for what needs hands
    present = False  # somebody can answer
    listening = True  # what is told still reaches somebody

    def answer(self, question: Question) -> Answer:
        """Wait for one of its `choices`, or a move of its `pad`. Raises Unanswered if the person leaves."""
        raise Unanswered(question)

    def tell(self, event: Event) -> None:
        """Must return at once, as the machine may be waiting for its next move."""
        if event.text:
            log.log(logging.WARNING if isinstance(event, Caution) else logging.INFO, "%s", event.text)

    def request(self) -> Request | None:
        """Asked several times a second while the machine draws."""
        return None

    def ask(self, question: Question) -> Answer:
        if self.yes and question.default is not None:
            return question.default
        if not self.can_answer(question):
            raise Unanswered(question)
        return self.answer(question)

    def can_answer(self, question: Question) -> bool:
        return self.present and (question.needs_hands or not self.yes)

    def agrees(self, question: Question) -> bool:
        return self.ask(question) == "yes"

    def require(self, question: Question) -> None:
        if not self.agrees(question):
            raise Declined


class Unanswered(RobodrawError):
    def __init__(self, question: Question) -> None:
        super().__init__(question.refusal)
        self.question = question


class Declined(RobodrawError):
    def __init__(self) -> None:
        super().__init__("Cancelled; nothing more was drawn or saved.")


class Stopped(RobodrawError):
    """The job ended early, and its journal is kept."""
