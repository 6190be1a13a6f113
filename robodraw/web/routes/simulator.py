"""The simulated desk, which is there only with --simulate."""

from typing import Annotated

import numpy as np
from fastapi import APIRouter, Depends
from pydantic import Field

from robodraw.web.errors import Conflict, Missing
from robodraw.web.routes import Strokes, TheStation
from robodraw.web.simulation import Simulation
from robodraw.web.simulation.pacing import FASTEST
from robodraw.web.state import RequestBody, SimulatorView

MOST_POINTS = 10_000  # in one line by hand

router = APIRouter(prefix="/simulator", tags=["simulator"])

Millimetres = Annotated[float, Field(ge=-10_000, le=10_000)]


async def _simulation(station: TheStation) -> Simulation:
    if station.simulation is None:
        raise Missing("This server has no simulator; start it with `robodraw serve --simulate`.")
    return station.simulation


TheSimulation = Annotated[Simulation, Depends(_simulation)]


class SimulatorChange(RequestBody):
    speed: float | None = Field(None, ge=0.1, le=FASTEST, description="In times the real speed.")
    skipping: bool | None = Field(None, description="The pen leaves gaps, for the camera to find.")


class HandAt(RequestBody):
    at: tuple[Millimetres, Millimetres]


class HandLine(RequestBody):
    points: list[tuple[Millimetres, Millimetres]] = Field(min_length=1, max_length=MOST_POINTS)


@router.patch("", status_code=204)
def change_simulator(simulation: TheSimulation, change: SimulatorChange) -> None:
    simulation.pace.speed = change.speed or simulation.pace.speed
    if change.skipping is not None:
        simulation.set_skipping(change.skipping)
    simulation.publish()


@router.get("/paper", response_class=Strokes)
def get_paper(simulation: TheSimulation) -> Strokes:
    """The ink that is really on the simulated sheet."""
    return Strokes(simulation.encoded_paper())


@router.post("/hand", status_code=204)
def reach_over_sheet(simulation: TheSimulation, hand: HandAt) -> None:
    """The camera sees a hand there for the next few seconds."""
    simulation.reach_in(hand.at)


@router.post("/lines")
def draw_by_hand(station: TheStation, simulation: TheSimulation, line: HandLine) -> SimulatorView | None:
    simulation.draw_by_hand(np.array(line.points))
    return station.board.state.simulator


@router.post("/sheet", status_code=204)
def lay_new_sheet(station: TheStation, simulation: TheSimulation) -> None:
    """Of the usual size, unless a running job expects another."""
    if (job := station.board.state.job) and job.drawing:
        raise Conflict("The machine is drawing on this sheet; wait, or stop it first.")
    simulation.new_sheet(None if station.runner.is_busy else simulation.usual_sheet)
