"""The Python API: each command as a function. Keywords are the command line's options, with `_` for `-`."""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from robodraw.core import storage
from robodraw.core.drawing import Drawing
from robodraw.core.errors import RobodrawError, plain_errors
from robodraw.core.options import Method, PlanOptions, Style
from robodraw.core.options.continuing import ContinueOptions
from robodraw.core.options.declare import flag_of
from robodraw.machine.choosing import choose_profile
from robodraw.machine.profile import Profile
from robodraw.result import Result
from robodraw.sources import SourceLike

if TYPE_CHECKING:
    from robodraw.handwriting.learning import LearnedHand
    from robodraw.jobs.continuing import SharedSheet
    from robodraw.jobs.operator import Operator
    from robodraw.vision.files import PictureLike

File = str | Path
Sources: TypeAlias = "SourceLike | Iterable[SourceLike] | None"  # several are a batch


@plain_errors()
def trace(
    source: "SourceLike | None" = None,
    method: Method = "dor",
    style: Style = "auto",
    drawn: "PictureLike | None" = None,
    *,
    webcam: File | int | None = None,
    **options: Any,
) -> Drawing:
    """Ordered strokes in the source's pixels: x right, y down, pixel (i, j) centred on (i, j).

    `drawn` shows what is already on the paper, in the source's frame; the result is then only what remains,
    and its `fit` says how well the two matched.
    """
    from robodraw.pipeline import trace_source

    parsed = PlanOptions.parse(method=method, style=style, **options)
    if webcam is not None:
        (source,), parsed = _photographed(_listed(source), webcam, parsed)
    return trace_source(source, parsed, drawn)


@plain_errors()
def complete(
    drawn: "PictureLike", subject: str | None = None, sketchbook: File | None = None, **options: Any
) -> Drawing:
    """The strokes that finish a person's own drawing, in its pixels. `.subject` is what it was taken for."""
    from robodraw.partners.sketchbook import complete

    asked = ContinueOptions.parse(subject=subject, sketchbook=sketchbook)
    return complete(drawn, asked.subject, asked.sketchbook, PlanOptions.parse(**options))


@plain_errors()
def save(
    source: "Sources",
    output: File,
    machine: File | None = None,
    *,
    webcam: File | int | None = None,
    **options: Any,
) -> Result:
    """Plan, and write G-code, SVG or JSON, as `robodraw trace` does."""
    from robodraw.batch import plan_sheets
    from robodraw.export import SUFFIXES, save_plans

    parsed, sources = PlanOptions.parse(**options), _listed(source)
    storage.check_output(Path(output), SUFFIXES, *sources)
    profile = choose_profile(machine, parsed, real=False)
    sources, parsed = _photographed(sources, webcam, parsed)
    return save_plans(plan_sheets(sources, profile, parsed), Path(output))


@plain_errors()
def simulate(
    source: "Sources" = None,
    machine: File | None = "grbl-servo",
    *,
    output: File | Iterable[File] | None = None,
    drawn: "PictureLike | Iterable[PictureLike] | None" = None,
    skip: float | None = None,
    webcam: File | int | None = None,
    **options: Any,
) -> Result:
    """Run the real job on a simulated machine. `output` names previews; `machine=None` is the default one."""
    from robodraw import workbench
    from robodraw.batch import plan_sheets
    from robodraw.simulator.preview import SUFFIXES

    sources, starts, previews = _listed(source), _listed(drawn), [Path(name) for name in _listed(output)]
    for preview in previews:
        storage.check_output(preview, SUFFIXES, *sources, *starts)
    if starts and webcam is not None:
        raise RobodrawError(
            "--webcam makes a new portrait, and --drawn continues a drawing; give one of them."
        )
    sharing, parsed = _take_continuing(options), PlanOptions.parse(**options)
    profile = choose_profile(machine, parsed, real=False)
    if starts:
        return workbench.simulate_continuing(
            _shared_sheet(sources, profile, parsed, sharing), starts, previews, skip
        )
    if unused := [name for name, value in vars(sharing).items() if value]:
        raise RobodrawError(f"{flag_of(unused[0])} is for continuing a drawing; give the start with --drawn.")
    sources, parsed = _photographed(sources, webcam, parsed)
    plans = plan_sheets(sources, profile, parsed)
    return workbench.simulate(plans, workbench.title_of(sources), previews, skip)


@plain_errors()
def plot(
    source: "Sources" = None,
    machine: File | None = None,
    port: File | None = None,
    *,
    camera: File | int | None = None,
    webcam: File | int | None = None,
    outline: bool = False,
    pen_at: Literal["origin", "stop"] | None = None,
    unlock: bool = False,
    operator: "Operator | None" = None,
    **options: Any,
) -> Result:
    """Draw. Without an `operator` it asks nothing, as with --yes."""
    from robodraw import workbench
    from robodraw.batch import plan_sheets
    from robodraw.jobs.operator import Operator

    parsed, sources = PlanOptions.parse(**options), _listed(source)
    rig = workbench.choose_rig(
        machine, port, operator or Operator(), parsed, camera=_text(camera), pen_at=pen_at, unlock=unlock
    )
    sources, parsed = _photographed(sources, webcam, parsed)
    plans, title = plan_sheets(sources, rig.profile, parsed), workbench.title_of(sources)
    return workbench.outline(rig, plans[0], title) if outline else workbench.plot(rig, plans, title, parsed)


@plain_errors()
def resume(
    job: str | None = None,
    *,
    machine: File | None = None,
    port: File | None = None,
    camera: File | int | None = None,
    no_camera: bool = False,
    pen_at: Literal["origin", "stop"] | None = None,
    unlock: bool = False,
    speed: float | str | None = None,
    pen_up: float | None = None,
    pen_down: float | None = None,
    operator: "Operator | None" = None,
) -> Result:
    """Carry on an interrupted job. What is left out is as the job had it."""
    from robodraw import workbench
    from robodraw.jobs.operator import Operator
    from robodraw.jobs.unfinished import find_job

    options = PlanOptions.parse(speed=speed, pen_up=pen_up, pen_down=pen_down)
    return workbench.resume(
        find_job(job, _text(port)),
        operator or Operator(),
        machine=machine,
        port=_text(port),
        camera=_text(camera),
        no_camera=no_camera,
        options=options,
        pen_at=pen_at,
        unlock=unlock,
    )


@plain_errors()
def continue_drawing(
    picture: "SourceLike | None" = None,
    machine: File | None = None,
    port: File | None = None,
    *,
    camera: File | int | None = None,
    photo: "PictureLike | None" = None,
    output: File | None = None,
    pen_at: Literal["origin", "stop"] | None = None,
    unlock: bool = False,
    operator: "Operator | None" = None,
    **options: Any,
) -> Result:
    """Finish what a person began on the sheet, or with `output`, only write the rest to a file."""
    from robodraw import workbench
    from robodraw.export import SUFFIXES, save_plans
    from robodraw.jobs.operator import Operator
    from robodraw.jobs.rig import Rig

    if (camera is None) == (photo is None):
        raise RobodrawError("Say how to see the sheet: give either --camera SOURCE or --photo FILE.")
    sharing, parsed = _take_continuing(options), PlanOptions.parse(**options)
    if (sharing.turns or sharing.exhibit) and (photo is not None or output):
        doing = "Taking turns" if sharing.turns else "An exhibit"
        raise RobodrawError(f"{doing} needs the camera and the machine; leave out --photo and --output.")
    if output:
        storage.check_output(Path(output), SUFFIXES, picture, photo)
    shared = _shared_sheet(picture, choose_profile(machine, parsed, real=not output), parsed, sharing)
    operator = operator or Operator()
    if output:
        return save_plans(
            [workbench.answer(shared, Rig(shared.profile, "", operator, _text(camera)), photo)], Path(output)
        )
    rig = workbench.choose_rig(
        machine, port, operator, parsed, camera=_text(camera), pen_at=pen_at, unlock=unlock
    )
    return workbench.continue_drawing(rig, shared, photo)


@plain_errors()
def learn_hand(
    picture: "PictureLike | None",
    name: str,
    text: File | None = None,
    *,
    proof: File | None = None,
    forget: str = "",
    keep: str = "",
) -> "LearnedHand":
    """Learn a handwriting from a photo, for `font=name`. `text` is its lines, or a .txt file of them.

    What does not match the text is left out, and named in the result's `faults` and `doubts`.
    """
    from robodraw.handwriting.learning import SUGGESTED_TEXT, teach
    from robodraw.sources.text.files import read_text

    if picture is None and text:
        raise RobodrawError("There is a --text but no photo; give the photo that it describes.")
    if proof:
        storage.check_output(Path(proof), (".png",), picture)
    if isinstance(text, Path) or (text and text.lower().endswith(".txt")):
        text = read_text(Path(text), remedy="save it as UTF-8")
    lines = SUGGESTED_TEXT if text is None else text
    return teach(name, picture, lines, forget, Path(proof) if proof else None, keep)


def _take_continuing(options: dict[str, Any]) -> ContinueOptions:
    """Those of the keywords that are about drawing together, which leave `options`."""
    return ContinueOptions.parse(
        **{field.name: options.pop(field.name, None) for field in fields(ContinueOptions)}
    )


def _shared_sheet(
    source: "Sources", profile: Profile, options: PlanOptions, sharing: ContinueOptions
) -> "SharedSheet":
    from robodraw.jobs.continuing import SharedSheet

    if len(sources := _listed(source)) > 1:
        raise RobodrawError("A drawing is continued after one picture, or none; give at most one.")
    return SharedSheet(next(iter(sources), None), profile, options, sharing)


def _photographed(
    sources: "list[SourceLike]", webcam: File | int | None, options: PlanOptions
) -> "tuple[list[SourceLike], PlanOptions]":
    """With a `webcam`, its photograph is the one source."""
    if webcam is None:
        return sources, options
    if sources or options.text is not None:
        raise RobodrawError("--webcam takes the picture itself; leave out the file or the text.")
    from robodraw.sources.portrait.webcam import sitting

    photograph, options = sitting(str(webcam), options)
    return [photograph], options


def _listed(given: object) -> list[Any]:
    """An array of pixels can be iterated too, but is one thing."""
    return [] if given is None else list(given) if isinstance(given, list | tuple | Iterator) else [given]


def _text(address: File | int | None) -> str | None:
    """A port or a camera as the command line would give it, where a script has a path or a number."""
    return None if address is None else str(address)
