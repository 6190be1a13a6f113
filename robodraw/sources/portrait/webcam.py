"""A sitter's photograph from a camera, after a countdown."""

import logging
from dataclasses import replace

import cv2

from robodraw.core.options import PlanOptions
from robodraw.sources.portrait.model import download_model, model_on_disk
from robodraw.vision import filters
from robodraw.vision.camera.sources import Camera, CameraError, Frame, open_camera

log = logging.getLogger(__name__)

COUNTDOWN = 3  # seconds, in which the camera also settles its exposure
BURST = 6  # frames, of which the sharpest is kept
DARKEST = 30  # of 255, for the brightest part of a usable picture


def sitting(source: str, options: PlanOptions) -> tuple[Frame, PlanOptions]:
    """The photograph, and the options to draw it with: a portrait, unless another style was chosen."""
    if options.style == "auto":
        options = replace(options, style="portrait")
    if options.frames_sitters and not model_on_disk(options.portrait_model):
        download_model()  # before anybody has posed
    with open_camera(source) as camera:
        return take_photograph(camera), options


def take_photograph(camera: Camera) -> Frame:
    camera.read()  # so that a camera that is slow to start does not use up the countdown
    began = camera.now()
    for second in range(COUNTDOWN):
        log.info("Look at the camera: %d", COUNTDOWN - second)
        while camera.now() < began + second + 1:
            camera.read()
    frame = max((camera.read() for _ in range(BURST)), key=_sharpness)
    if filters.thumbnail(filters.grey(frame), 64).max() < DARKEST:
        raise CameraError("The camera's picture is too dark; uncover the lens, or add light.")
    log.info("The photograph is taken.")
    return frame


def _sharpness(frame: Frame) -> float:
    """At a size at which the sensor's noise has averaged out."""
    return float(cv2.Laplacian(filters.thumbnail(filters.grey(frame), 480), cv2.CV_32F).var())
