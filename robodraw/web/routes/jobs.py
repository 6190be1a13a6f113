"""Starting a job, answering it, and seeing its ink."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Response
from pydantic import Field

from robodraw.jobs.operator import Request
from robodraw.jobs.questions import Jog
from robodraw.jobs.unfinished import discard_job, find_job
from robodraw.web.errors import Missing
from robodraw.web.routes import Strokes, TheStation
from robodraw.web.state import JobView, RequestBody
from robodraw.web.tasks import Task

router = APIRouter(tags=["jobs"])


class JogAnswer(RequestBody):
    """In millimetres, as seen from above."""

    right: float = 0.0
    away: float = 0.0
    up: float = 0.0


class GivenAnswer(RequestBody):
    question: int = Field(description="Its id, so that an answer can never meet a later question.")
    answer: str | JogAnswer | Annotated[float, Field(gt=0)] = Field(
        description="A choice's value, a move of the jog pad, or a length in millimetres."
    )


@router.post("/job")
def start_job(station: TheStation, task: Task) -> JobView:
    """It belongs to the server from now on. Nothing moves before its first question is answered."""
    return station.runner.start(task.kind, station.make_operator, partial(task.prepare, station))


# These two are `async`, so that they never wait for a free thread behind slow requests.


@router.post("/job/answer", status_code=204)
async def answer_question(station: TheStation, given: GivenAnswer) -> None:
    answer = Jog(**given.answer.model_dump()) if isinstance(given.answer, JogAnswer) else given.answer
    station.runner.present().give_answer(given.question, answer)


@router.post("/job/{request}", status_code=204)
async def interrupt_job(station: TheStation, request: Request) -> None:
    """Each lifts the pen. `park` and `stop` end the job, which can be resumed."""
    station.runner.present().ask_for(request)


@router.get("/job/layers/{layer}", response_class=Strokes)
def get_layer(station: TheStation, layer: int) -> Strokes:
    """Their moments are steps of the program."""
    return Strokes(station.runner.present().ink.encoded(layer))


@router.get("/job/pictures/{of}", response_class=Response)
def get_job_picture(station: TheStation, of: Literal["question", "sheet_check"]) -> Response:
    operator = station.runner.present()
    return picture_response(operator.question_picture if of == "question" else operator.check_picture)


@router.delete("/unfinished/{job}", status_code=204)
def discard_unfinished(station: TheStation, job: str) -> None:
    with station.runner.idle():
        discard_job(find_job(job))
        station.refresh()


@router.get("/subjects")
def list_subjects() -> list[str]:
    """What the robot can make of a person's lines."""
    from robodraw.partners.sketch_files import open_sketchbook

    return sorted(open_sketchbook(None).subjects)


def picture_response(path: Path | None) -> Response:
    """Of a picture that a job has written."""
    if path is None or not path.is_file():
        raise Missing("There is no such picture now.")
    return Response(path.read_bytes(), media_type="image/png" if path.suffix == ".png" else "image/jpeg")
