"""All that one server holds: the chosen machine and camera, the draft, and the job."""

import functools
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from robodraw import workbench
from robodraw.core import storage
from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.jobs.calibration.discovery import known_profiles
from robodraw.jobs.journal import open_journals
from robodraw.jobs.operator import Operator
from robodraw.jobs.rig import Hardware, Rig
from robodraw.jobs.unfinished import list_jobs
from robodraw.layout import choose_sheet
from robodraw.machine.calibrations import calibration_folder
from robodraw.machine.choosing import choose_profile
from robodraw.machine.defaults import load_defaults
from robodraw.machine.profile import REFERENCE, Profile, load_profile
from robodraw.machine.sheet import Sheet, taught_sheet
from robodraw.simulator.dry_run import as_taught
from robodraw.simulator.rig import CAMERA, PORT
from robodraw.web.cameras import local_cameras, remember_camera, remembered_camera
from robodraw.web.draft import Draft
from robodraw.web.live_view import LiveView
from robodraw.web.operator import WebOperator
from robodraw.web.planning.messages import setting_of
from robodraw.web.runner import JobRunner, MakeOperator, StoppableHardware
from robodraw.web.simulation import Simulation
from robodraw.web.simulation.operator import DeskOperator
from robodraw.web.state import Choice, MachineView, RequestBody, StateBoard, UnfinishedJob
from robodraw.web.strokes import view_of
from robodraw.web.uploads import Uploads

OWN_CAMERA = "own"  # stands for --camera on the page, as its address may hold a password
KEPT_IN_SIMULATION = ("profiles", "hands")  # copies of the user's, which a simulation may use and change


@dataclass(frozen=True)
class Settings:
    """What the owner said on the command line."""

    machine: str | None = None
    port: str | None = None
    camera: str | None = None
    simulate: bool = False
    speed: float = 1.0  # of the simulator, in times the real one
    warm: bool = True  # load the planners before the first picture comes


class Devices(RequestBody):
    """Each is a value from its list in the machine's state. What is left out stays, and "" is no camera."""

    machine: str | None = None
    port: str | None = None
    camera: str | None = None


class Station:
    """Every call must be made `at_home`."""

    def __init__(self, settings: Settings, scratch: Path, hardware: Hardware | None = None) -> None:
        self.settings, self.board, self.closing = settings, StateBoard(), False
        defaults = load_defaults()
        self.machine = settings.machine or defaults.machine or (REFERENCE if settings.simulate else None)
        self.port = PORT if settings.simulate else settings.port or defaults.port
        self.camera = CAMERA if settings.simulate else settings.camera
        self._own_machine, self._own_port = self.machine, self.port
        if settings.machine:
            load_profile(settings.machine)
        self.home = _simulated_home(scratch / "home") if settings.simulate else storage.home()
        self.uploads = Uploads(scratch / "files")
        self.runner = JobRunner(self.board, self._after_job)
        self.simulation: Simulation | None = None
        self._planned_for: object = None
        self._live_views: dict[str, LiveView] = {}
        with self.at_home():
            if settings.simulate:
                profile = self.profile()
                self.simulation = Simulation(self.board, profile, _usual_sheet(profile), settings.speed)
            self.hardware = self.simulation or hardware or Hardware()
            self.draft = Draft(self.board, self.uploads, scratch, self.home, warm=settings.warm)
            self.refresh()

    @contextmanager
    def at_home(self) -> Iterator[None]:
        with storage.home_at(self.home):
            yield

    def profile(self, options: PlanOptions | None = None) -> Profile:
        """Before a machine is set up, plans are for the reference one."""
        return choose_profile(self.machine, options, real=False)

    @property
    def make_operator(self) -> MakeOperator:
        if self.simulation:
            return functools.partial(DeskOperator, self.simulation, self.board, self._without_scratch)
        return functools.partial(WebOperator, self.board, self.uploads.without_folders)

    def hardware_for(self, operator: WebOperator) -> Hardware:
        return StoppableHardware(self.hardware, operator)

    def rig(self, operator: WebOperator, options: PlanOptions | None = None, *, camera: bool = False) -> Rig:
        if not (self.machine and self.port):
            raise RobodrawError("No machine is set up yet; connect one under Set up.")
        address = self.require_camera() if camera else None
        rig = workbench.choose_rig(
            self.machine, self.port, operator, options, camera=address, hardware=self.hardware_for(operator)
        )
        operator.ink.profile = rig.profile
        return rig

    def require_camera(self) -> str:
        if not self.camera:
            raise RobodrawError("No camera is chosen; choose one under Set up.")
        return self.camera

    def live_view(self) -> LiveView:
        address = self.require_camera()
        return self._live_views.setdefault(address, LiveView(self.hardware, address))

    def choose(self, devices: Devices) -> None:
        """Only what was listed: the page can name no file, port or address of its own."""
        with self.runner.idle():
            listed, cameras = self.board.state.machine, {"": None, OWN_CAMERA: self.settings.camera}
            for kind, value, choices in (
                ("machine", devices.machine, listed.machines),
                ("port", devices.port, listed.ports),
                ("camera", devices.camera or None, listed.cameras),
            ):
                if value is not None and value not in (choice.value for choice in choices):
                    raise RobodrawError(
                        f"That {kind} is not in the list; for another, start `robodraw serve` with --{kind}."
                    )
            self.machine, self.port = devices.machine or self.machine, devices.port or self.port
            if devices.camera is not None:
                self.camera = cameras.get(devices.camera, devices.camera)
                if devices.camera != OWN_CAMERA:
                    remember_camera(self.camera)
            self.refresh()

    def adopt(self, profile: Profile) -> None:
        """Carry on with the profile in which a job has saved what it found."""
        self.machine = profile.file or profile.name

    def refresh(self) -> None:
        """Look again at ports, cameras and stored files, and plan again if the machine has changed."""
        self.camera = self.camera or remembered_camera()
        view = MachineView(name=self.machine, port=self.port).model_copy(update=self._lists())
        setting = ""
        try:
            profile = self.profile()
            self._match_simulation(profile)
            setting = setting_of(profile)
            view = self._described(view, profile)
            view = view.model_copy(update={"sheet": view_of(_usual_sheet(profile), profile)})
        except RobodrawError as error:
            view = view.model_copy(update={"problem": str(error)})
        self.board.publish(machine=view, unfinished=_unfinished())
        if self._planned_for != (planned_for := (self.machine, self.port, setting)):
            self._planned_for = planned_for
            self.draft.plan_for(self.machine, self._verb())

    def close(self) -> None:
        """A job is stopped with its pen up, and can be resumed."""
        self.closing = True
        self.runner.stop_and_wait()
        self.draft.close()

    def _without_scratch(self, message: str) -> str:
        """A simulation's files are temporary, so where they are says nothing."""
        return self.uploads.without_folders(message).replace(f"{self.home}{os.sep}", "")

    def _after_job(self) -> None:
        self.refresh()
        if self.simulation:
            self.simulation.publish(paper_changed=True)

    def _match_simulation(self, profile: Profile) -> None:
        """A tuned profile is still the same machine."""
        if simulation := self.simulation:
            built, chosen = (one.name.removeprefix("my-") for one in (simulation.machine.profile, profile))
            if built != chosen:
                simulation.build(profile, _usual_sheet(profile))
            elif (sheet := as_taught(_usual_sheet(profile), profile)) != simulation.usual_sheet:
                simulation.usual_sheet = sheet  # it has been taught, or forgotten
                simulation.new_sheet(sheet)

    def _lists(self) -> dict[str, list[Choice]]:
        machines = {name: profile.description for name, profile in known_profiles(Operator()).items()}
        machines |= {own: "" for own in (self._own_machine, self.machine) if own and own not in machines}
        found = sorted(self.hardware.ports(), key=lambda port: not port.likely)
        ports = {port.device: f"{port.device} ({port.description})" for port in found}
        ports |= {own: own for own in (self._own_port, self.port) if own and own not in ports}
        cameras = {CAMERA: "The simulated camera"} if self.simulation else local_cameras()
        if self.settings.camera:
            cameras = {OWN_CAMERA: "The camera from --camera"} | cameras
        named = {name: f"{name}: {about}" if about else name for name, about in machines.items()}
        lists = {"machines": named, "ports": ports, "cameras": cameras}
        return {kind: [Choice(value=v, label=label) for v, label in of.items()] for kind, of in lists.items()}

    def _described(self, view: MachineView, profile: Profile) -> MachineView:
        folder, taught = calibration_folder(profile), taught_sheet(profile)
        picture = None
        with suppress(FileNotFoundError):
            picture = int((folder / "camera.jpg").stat().st_mtime)
        about = {
            "description": profile.description if self.machine else "",
            "camera": OWN_CAMERA if self.camera and self.camera == self.settings.camera else self.camera,
            "paper_taught": taught is not None,
            "needs_paper": profile.pen.taught and not (taught and taught.surface),
            "camera_calibrated": (folder / "camera.json").exists(),
            "camera_picture": picture,
        }
        return view.model_copy(update=about)

    def _verb(self) -> list[str]:
        if self.simulation or not self.machine:
            return ["simulate", "--machine", self.machine or REFERENCE]
        return ["plot", "--machine", self.machine, *(["--port", self.port] if self.port else [])]


def _usual_sheet(profile: Profile) -> Sheet:
    return taught_sheet(profile) or choose_sheet(profile, PlanOptions())


def _simulated_home(folder: Path) -> Path:
    for name in KEPT_IN_SIMULATION:
        if (storage.home() / name).is_dir():
            shutil.copytree(storage.home() / name, folder / name)
    return folder


def _unfinished() -> list[UnfinishedJob]:
    watched = {journal.folder.name for journal in open_journals() if journal.record.camera}
    return [
        UnfinishedJob(
            job=job.job,
            state=job.state,
            drawn=job.drawn,
            machine=job.machine,
            source=job.source,
            problem=job.problem,
            has_camera=job.job in watched,
        )
        for job in list_jobs()
    ]
