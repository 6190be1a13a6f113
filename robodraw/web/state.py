"""All that the page shows, as the API describes it. The server holds it, so every browser sees the same.

Places are in millimetres from the sheet's top left corner, as `--at` counts them.
"""

import threading
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Point = tuple[float, float]
Value = bool | int | float | str  # of an option, as a person gives it
SourceType = Literal["drawing", "photograph", "vector", "gcode", "text"]
JobKind = Literal[
    "plot", "outline", "resume", "together", "exhibit", "setup", "jog", "pen", "scale", "paper", "camera"
]


class ApiModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class RequestBody(ApiModel):
    """What a page sends. With a limit, each text is also checked to be one that can be sent on as UTF-8."""

    model_config = ConfigDict(str_max_length=1_000_000)


class Choice(ApiModel):
    value: str
    label: str


class Remark(ApiModel):
    text: str
    caution: bool = False


class SheetView(ApiModel):
    size: Point
    label: str
    reach: list[Point]  # the outline of where the pen can go
    rest: Point  # where jobs start and end


class MachineView(ApiModel):
    name: str | None = None
    description: str = ""
    port: str | None = None
    camera: str | None = None  # a value of `cameras`
    sheet: SheetView | None = None  # the one that a job gets by default
    paper_taught: bool = False
    needs_paper: bool = False  # it cannot draw before the paper is taught
    camera_calibrated: bool = False
    camera_picture: int | None = None  # when the last calibration saved what it saw
    problem: str = ""
    machines: list[Choice] = []
    ports: list[Choice] = []
    cameras: list[Choice] = []


class FileView(ApiModel):
    id: str
    name: str


class DraftView(ApiModel):
    """What is being prepared. Each change has a new `revision`, and so has the plan that is made for it."""

    revision: int = 0
    sources: list[FileView] = []
    options: dict[str, Value] = {}
    files: dict[str, FileView] = {}  # for the options that name a file
    command: str = ""  # the same on the command line


class PlanningView(ApiModel):
    busy: bool = False
    doing: str = ""  # the latest that the planner has said, while it is busy
    error: str = ""
    option: str | None = None  # the one that the error is about
    remarks: list[Remark] = []


class PlacementBox(ApiModel):
    """What `--at` and `--width` would move and size."""

    left: float
    top: float
    width: float
    height: float
    is_ink: bool  # the page itself has no room to move


class PlannedSheet(ApiModel):
    name: str
    sheet: SheetView
    seconds: float


class PlanView(ApiModel):
    revision: int
    source_type: SourceType
    sheets: list[PlannedSheet]  # without their copies
    sheet_count: int
    strokes: int
    ink_mm: float
    size_mm: Point
    seconds: float
    pens: list[Choice]  # each one's colour and name
    pen_width: float
    paper_colour: str
    margins: tuple[float, float, float, float]  # top, right, bottom, left
    rotation: int  # degrees, clockwise
    text_size: float | None
    box: PlacementBox | None


class PreviewsView(ApiModel):
    """Names for /api/previews/."""

    picture: str | None = None  # the whole source, to crop
    picture_size: Point | None = None  # in the pixels that `--crop` counts
    offered: list[str] | None = None  # the styles that suit it, once that is known
    styles: dict[str, str | None] = {}  # None for a style that makes nothing of this picture
    needs_download: list[str] = []  # styles that have no thumbnail until their model is here


class PadView(ApiModel):
    has_z: bool


class QuestionView(ApiModel):
    id: int
    type: str
    text: str
    status: str
    choices: list[Choice]  # with none, the answer is a length in millimetres
    pad: PadView | None
    has_picture: bool
    open: bool = True  # or answered, and about to be asked again


class SheetCheckView(ApiModel):
    """What the camera's last look found."""

    text: str
    on_paper: float
    missing: float
    repaired_mm: float
    has_picture: bool


class JobView(ApiModel):
    id: int
    kind: JobKind
    title: str
    state: Literal["running", "finished", "stopped", "cancelled", "failed"] = "running"
    plan: int | None = None  # the revision of the plan that it draws
    drawing: bool = False
    requested: Literal["pause", "park", "stop"] | None = None
    question: QuestionView | None = None
    remarks: list[Remark] = []
    headline: str = ""  # the latest news, for an audience
    prompt: str = ""  # what a person is to do now, which the camera will see
    outcome: str = ""
    unfinished: str | None = None  # the `job` by which it can be resumed, once it has ended
    sheet: SheetView | None = None
    pen_width: float = 0.5
    paper_colour: str = "#ffffff"
    sheet_check: SheetCheckView | None = None


class LayerView(ApiModel):
    """Strokes at /api/job/layers/{id}. Those of a program are on the paper up to `steps`."""

    id: int
    role: Literal["plan", "repair", "missing"]
    steps: float = 0.0


class ProgressView(ApiModel):
    layers: list[LayerView] = []
    seconds_done: float = 0.0
    seconds: float = 0.0


class UnfinishedJob(ApiModel):
    job: str
    state: Literal["stopped", "running", "damaged"]
    drawn: float
    machine: str
    source: str
    problem: str
    has_camera: bool


class SimulatorView(ApiModel):
    speed: float
    skipping: bool
    pen_is_down: bool
    sheet: SheetView
    paper: int  # changes when /api/simulator/paper is worth fetching again


class PageState(ApiModel):
    machine: MachineView = MachineView()
    draft: DraftView = DraftView()
    planning: PlanningView = PlanningView()
    plan: PlanView | None = None
    previews: PreviewsView = PreviewsView()
    job: JobView | None = None
    progress: ProgressView = ProgressView()
    unfinished: list[UnfinishedJob] = []
    simulator: SimulatorView | None = None


class StateBoard:
    """The present PageState. Nothing is queued for readers, so a slow one costs neither memory nor time."""

    def __init__(self) -> None:
        self.state = PageState()
        self._lock = threading.Lock()

    def publish(self, **sections: Any) -> None:
        with self._lock:
            self.state = self.state.model_copy(update=sections)


def changed_sections(before: PageState | None, after: PageState) -> set[str]:
    names = set(PageState.model_fields)
    return names if before is None else {n for n in names if getattr(before, n) is not getattr(after, n)}
