"""The person at the page, with hands at the simulated desk."""

from collections.abc import Callable

from robodraw.jobs import events, questions
from robodraw.jobs.questions import Answer, Question
from robodraw.jobs.supervisors.events import AwaitingSheet
from robodraw.simulator.rig import SimulatedHardware, SimulatedOperator
from robodraw.web.operator import WebOperator
from robodraw.web.simulation import Simulation
from robodraw.web.state import JobView, StateBoard


class DeskOperator(WebOperator):
    """What somebody says that they have done to the machine is done to the simulated one."""

    def __init__(
        self, simulation: Simulation, board: StateBoard, plain: Callable[[str], str], view: JobView
    ) -> None:
        super().__init__(board, plain, view)
        self._simulation = simulation
        self._found_at = simulation.machine.true_position
        self._hands = SimulatedOperator(SimulatedHardware(simulation.machine))

    def answer(self, question: Question) -> Answer:
        simulation = self._simulation
        if isinstance(question, questions.TouchPaper):  # which nobody can feel through a screen
            return self._hands.answer(question)
        simulation.publish()
        answer = super().answer(question)
        if isinstance(question, questions.PlacePen) and answer == "origin":
            simulation.push_to_rest()
        elif answer == "stop" and self.view.kind in ("together", "exhibit"):
            with simulation.lock:  # it was pushed out of the camera's way, which the person cannot know
                simulation.machine.place(*self._found_at)
        return answer

    def tell(self, event: events.Event) -> None:
        if isinstance(event, events.DrawingBegan):
            self._simulation.take_pen(event.pen)
        elif isinstance(event, events.DrawingEnded):
            self._simulation.publish(paper_changed=True)
        elif self.view.kind != "exhibit":  # where the visitor lays each sheet
            if isinstance(event, AwaitingSheet):
                self._simulation.new_sheet()
            elif isinstance(event, events.SheetChanged):
                self._simulation.new_sheet(event.sheet)
        super().tell(event)
