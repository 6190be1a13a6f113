"""The machine and its camera."""

from fastapi import APIRouter, Response

from robodraw.machine.calibrations import calibration_folder
from robodraw.machine.sheet import forget_taught_sheet
from robodraw.web.routes import Jpeg, TheStation
from robodraw.web.routes.jobs import picture_response
from robodraw.web.station import Devices

router = APIRouter(tags=["machine"])


@router.patch("/machine", status_code=204)
def choose_devices(station: TheStation, devices: Devices) -> None:
    """Also looks again for ports, cameras and unfinished jobs. No port is opened."""
    station.choose(devices)


@router.delete("/machine/paper", status_code=204)
def forget_paper(station: TheStation) -> None:
    with station.runner.idle():
        forget_taught_sheet(station.profile())
        station.refresh()


@router.get("/camera/live", response_class=Jpeg)
def get_live_picture(station: TheStation) -> Jpeg:
    return Jpeg(station.live_view().picture())


@router.get("/camera/calibration", response_class=Jpeg)
def get_calibration_picture(station: TheStation) -> Response:
    """What the last calibration saw, whether or not it succeeded."""
    return picture_response(calibration_folder(station.profile()) / "camera.jpg")
