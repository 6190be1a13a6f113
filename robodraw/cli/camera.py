"""`robodraw calibrate camera`, and the camera's part in `plot` and `resume`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from robodraw.cli.session import UnlockOption, attend, chosen_port, require_someone
from robodraw.cli.shared import (
    JsonOption,
    MachineOption,
    PortOption,
    YesOption,
    chosen_profile,
    console,
    emit_json,
)

if TYPE_CHECKING:
    from robodraw.jobs.journal import Journal
    from robodraw.jobs.supervisors.repair import Mender
    from robodraw.machine.profile import Profile
    from robodraw.machine.sheet import Sheet
    from robodraw.vision.camera.sheet_camera import SheetCamera

SOURCE_HELP = "A device number or path, a stream URL, or an HTTP URL that returns one picture a request."
CameraOption = Annotated[str | None, typer.Option(metavar="SOURCE", help=SOURCE_HELP)]


def calibrate_camera(
    camera: Annotated[str, typer.Option(metavar="SOURCE", help=SOURCE_HELP)],
    machine: MachineOption = None,
    port: PortOption = None,
    paper: Annotated[
        str | None, typer.Option(help="The scrap sheet: as large as any you will draw on.")
    ] = None,
    margin: Annotated[str, typer.Option(help="The blank border on the sheet.")] = "10mm",
    yes: YesOption = False,
    unlock: UnlockOption = False,
    as_json: JsonOption = False,
) -> None:
    """Teach the camera where the paper is, from rings that the machine draws on a scrap sheet."""
    from robodraw.core.options import PlanOptions
    from robodraw.core.units import parse_length
    from robodraw.jobs.calibration import camera as camera_calibration
    from robodraw.jobs.job import Job
    from robodraw.jobs.journal import Journal
    from robodraw.layout import choose_sheet
    from robodraw.vision.camera.calibration import calibration_path, save_calibration
    from robodraw.vision.camera.capture import capture
    from robodraw.vision.camera.sources import open_camera

    profile = chosen_profile(machine, real=True)
    port = chosen_port(port)
    require_someone(yes)
    sheet = choose_sheet(profile, PlanOptions.parse(paper=paper, margin=margin))
    path = calibration_path(profile)
    picture = path.with_suffix(".jpg")
    with open_camera(camera) as source:
        capture(source)  # a camera that gives no picture should cost no sheet
        with attend(profile, port, yes) as (link, port_name, operator):
            journal = Journal.new(profile, port_name, "the camera's rings", sheet=sheet)
            with Job(link, profile, operator, journal, unlock=unlock) as job:
                result = camera_calibration.calibrate_camera(
                    job, source, sheet, parse_length(margin), picture
                )
    save_calibration(profile, result)
    console.print(
        f"Calibrated the camera for {profile.name}: the error is {result.error_mm:.3f} mm, and"
        f" {result.worst_mm:.3f} mm at worst, over {result.rings} rings. What it saw is in {picture}."
    )
    if as_json:
        figures = result.model_dump(include={"error_mm", "worst_mm", "rings"})
        emit_json({**figures, "calibration": path, "picture": picture})


@contextmanager
def open_eye(source: str, profile: "Profile", sheet: "Sheet | None") -> Iterator["SheetCamera"]:
    """The calibrated camera. With no `sheet`, it looks at the one that it was calibrated on."""
    from robodraw.vision.camera.calibration import load_calibration
    from robodraw.vision.camera.sheet_camera import SheetCamera
    from robodraw.vision.camera.sources import open_camera

    calibration = load_calibration(profile)
    with open_camera(source, calibration.lens.frame) as camera:
        yield SheetCamera(camera, calibration, sheet or calibration.sheet)


@contextmanager
def supervising(source: str | None, journal: "Journal") -> Iterator["Mender | None"]:
    """The camera that checks and repairs a job: the one named, or the one that the job began with."""
    notes = journal.record.notes
    source = source or str(notes.get("camera") or "")
    if not source:
        yield None
        return
    from robodraw.jobs.supervisors.repair import Mender

    with open_eye(source, journal.profile, journal.record.sheet) as eye:
        eye.capture()  # before the port opens, so that nothing moves if the camera is no use
        pen_width = notes.get("pen_width")
        mender = Mender(
            eye, pen_width if isinstance(pen_width, float) else 0.5, shared=bool(notes.get("shared"))
        )
        with reporting(mender, journal.profile):
            yield mender


@contextmanager
def reporting(mender: "Mender", profile: "Profile") -> Iterator[None]:
    """End with what the last look found, however the job ends."""
    from robodraw.jobs.supervisors.inspection import picture_path

    try:
        yield
    finally:
        if mender.findings:
            mender.findings.save_picture(picture_path(profile))
            console.print(f"{mender.findings}. See {picture_path(profile)}.")


def findings_for_json(mender: "Mender | None", profile: "Profile") -> dict[str, object]:
    if mender is None or mender.findings is None:
        return {}
    from robodraw.jobs.supervisors.inspection import picture_path

    return {**mender.findings.figures(), "picture": picture_path(profile)}
