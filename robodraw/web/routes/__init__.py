"""The HTTP API, a file for each part of the page."""

from typing import Annotated

from fastapi import Depends, Request, Response

from robodraw.web.station import Station


async def _station(request: Request) -> Station:
    station: Station = request.app.state.station
    return station


TheStation = Annotated[Station, Depends(_station)]


class Strokes(Response):
    """In the format that `robodraw.web.strokes` describes."""

    media_type = "application/octet-stream"


class Jpeg(Response):
    media_type = "image/jpeg"
