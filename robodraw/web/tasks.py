"""The jobs that a page can start. Each is checked here, and is then one call of the workbench."""

import re
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from robodraw import workbench
from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.core.options.continuing import ContinueOptions
from robodraw.core.units import format_duration, parse_length, parse_paper
from robodraw.jobs.journal import Journal
from robodraw.jobs.rig import Rig
from robodraw.jobs.unfinished import find_job
from robodraw.layout import choose_sheet
from robodraw.machine.profile import Profile, load_profile
from robodraw.machine.sheet import Sheet
from robodraw.result import Result
from robodraw.web.operator import WebOperator
from robodraw.web.runner import Work
from robodraw.web.state import RequestBody
from robodraw.web.station import Station
from robodraw.web.strokes import view_of

if TYPE_CHECKING:
    from robodraw.jobs.continuing import SharedSheet


class Plot(RequestBody):
    kind: Literal["plot", "outline"]
    plan: int = Field(description="The revision of the plan that was shown.")
    camera: bool = Field(False, description="Check the sheet, and draw again what is missing.")

    def prepare(self, station: Station, operator: WebOperator) -> Work:
        options = station.draft.options_of(self.plan)
        rig = station.rig(operator, options, camera=self.camera and self.kind == "plot")
        plans = station.draft.plans(self.plan, rig.profile)
        title = workbench.title_of([source.name for source in station.draft.view.sources])
        _show(operator, title, plans[0].sheet, rig.profile, plans[0].pen_width)
        operator.show(plan=self.plan, paper_colour=options.paper_shown)

        def work() -> str:
            if self.kind == "outline":
                workbench.outline(rig, plans[0], title)
                return "Traced the outline; nothing was drawn."
            _set_the_desk(station, operator, rig, plans[0].sheet)
            return _finished(workbench.plot(rig, plans, title, options))

        return work


class Resume(RequestBody):
    kind: Literal["resume"]
    job: str
    camera: bool = Field(True, description="With false, a job that had a camera goes on without it.")

    def prepare(self, station: Station, operator: WebOperator) -> Work:
        folder = find_job(self.job)
        journal = Journal.open(folder)
        record = journal.record
        _show(operator, record.source, record.sheet, record.profile, record.pen_width)
        operator.show(unfinished=folder.name)
        has_moved = "://" not in record.port and not station.hardware.is_plugged_in(record.port)

        def work() -> str:
            for number in record.programs[:1]:
                program = journal.program(number)
                operator.show(paper_colour=PlanOptions(pens=tuple(set(program.pens)) or None).paper_shown)
                operator.ink.recall(program, record.sheet, journal.progress(number))
            result = workbench.resume(
                folder,
                operator,
                port=station.port if has_moved else None,
                camera=station.camera if record.camera else None,
                no_camera=not self.camera,
                hardware=station.hardware_for(operator),
            )
            return _finished(result)

        return work


class Together(RequestBody):
    kind: Literal["together", "exhibit"]
    subject: str | None = Field(None, description="From /api/subjects. Left out, the robot guesses.")
    turns: int | None = Field(None, description="Strokes a turn. Left out, the robot finishes at one go.")
    picture: bool = Field(False, description="The person is copying the prepared picture.")
    photo: str | None = Field(None, description="An uploaded photo of the sheet, in place of the camera.")

    def prepare(self, station: Station, operator: WebOperator) -> Work:
        if self.photo and (self.turns or self.kind == "exhibit"):
            raise RobodrawError("Taking turns needs the camera; with a photo, the robot finishes at one go.")
        if self.picture and len(station.draft.sources) != 1:
            raise RobodrawError("There is no one picture to copy; open it under Prepare.")
        options = _sharing_options(station, station.draft.typed if self.picture else station.draft.lasting)
        rig = station.rig(operator, options, camera=not self.photo)
        photo = station.uploads.path(self.photo) if self.photo else None
        picture = station.draft.sources[0] if self.picture else None
        is_exhibit = self.kind == "exhibit"
        sharing = ContinueOptions.parse(subject=self.subject, turns=self.turns, exhibit=is_exhibit)
        operator.show(title="An exhibit" if is_exhibit else "Drawing together")
        if station.simulation:
            station.simulation.withdraw_hand()  # it has just pressed the button

        def work() -> str:
            from robodraw.jobs.continuing import NOTHING_TO_DO, SharedSheet

            shared = SharedSheet(picture, rig.profile, options, sharing)
            _share(station, operator, rig, shared)
            result = workbench.continue_drawing(rig, shared, photo)
            if is_exhibit:
                return f"The exhibit is closed. Drawings finished: {shared.sheets_finished}."
            return _finished(result) if result.strokes else NOTHING_TO_DO

        return work


class SetUp(RequestBody):
    kind: Literal["setup"]
    find: bool = Field(
        True, description="Ask the firmware which profiles suit, instead of using the chosen one."
    )

    def prepare(self, station: Station, operator: WebOperator) -> Work:
        operator.show(title="Setting up")

        def work() -> str:
            machine = None if self.find else station.machine
            saved = workbench.setup(operator, machine, station.port, station.hardware_for(operator))
            station.machine, station.port = saved.machine, saved.port
            return f"{load_profile(str(saved.machine)).name} is ready to draw."

        return work


class Calibrate(RequestBody):
    kind: Literal["jog", "pen", "scale", "paper", "camera"]
    paper: str | None = Field(
        None, description="The sheet, for `paper` and `camera`. Default: the profile's."
    )
    inset: str = Field("0", description="For `paper`: how far inside its corners the points are taught.")

    def prepare(self, station: Station, operator: WebOperator) -> Work:
        rig = station.rig(operator, camera=self.kind == "camera")
        size, inset = parse_paper(self.paper) if self.paper else None, parse_length(self.inset or "0")
        operator.show(title="Moving the pen" if self.kind == "jog" else f"Calibrating the {self.kind}")

        def work() -> str:
            if station.simulation and self.kind in ("pen", "scale"):
                station.simulation.new_sheet(station.simulation.usual_sheet)
            match self.kind:
                case "jog":
                    workbench.jog(rig)
                    return "The machine is free again."
                case "pen":
                    station.adopt(workbench.calibrate_pen(rig))
                case "scale":
                    station.adopt(workbench.calibrate_scale(rig))
                case "paper":
                    workbench.calibrate_paper(rig, size, inset)
                case "camera":
                    options = PlanOptions(paper=size)
                    if station.simulation:
                        station.simulation.new_sheet(choose_sheet(rig.profile, options))
                    workbench.calibrate_camera(rig, options)
            return f"The {self.kind} is calibrated."

        return work


Task = Annotated[Plot | Resume | Together | SetUp | Calibrate, Field(discriminator="kind")]


def _show(operator: WebOperator, title: str, sheet: Sheet | None, profile: Profile, pen_width: float) -> None:
    operator.ink.profile = profile
    title = re.sub("^a ", "A ", title)
    operator.show(title=title, sheet=sheet and view_of(sheet, profile), pen_width=pen_width)


def _sharing_options(station: Station, typed: dict[str, bool | int | float | str]) -> PlanOptions:
    """The simulated sheet is on the desk already, with the person's lines on it."""
    lying = {"paper": station.simulation.sheet.size} if station.simulation else {}
    return PlanOptions.parse(**{**typed, **lying})


def _share(station: Station, operator: WebOperator, rig: Rig, shared: "SharedSheet") -> None:
    _show(operator, operator.view.title, shared.sheet, rig.profile, shared.options.pen_width)
    if station.simulation:
        station.simulation.push_to_rest()  # the first look is at a parked machine
    _set_the_desk(station, operator, rig, None)


def _set_the_desk(station: Station, operator: WebOperator, rig: Rig, fresh_sheet: Sheet | None) -> None:
    """In a simulation, do what an owner would have done before the job."""
    if simulation := station.simulation:
        if fresh_sheet:
            simulation.new_sheet(fresh_sheet)
        if rig.camera:
            operator.show(headline="Getting the simulated camera ready.")
            simulation.calibrate(rig.profile)
            operator.show(headline="")


def _finished(result: Result) -> str:
    subject = f" It was taken for: {result.subject}." if result.subject else ""
    return (
        f"Finished in {format_duration(result.seconds)}, with {result.ink_mm / 1000:.2f} m of ink.{subject}"
    )
