"""The present state, once or as a stream."""

import asyncio
import time
from collections.abc import AsyncIterator

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from robodraw.web.routes import TheStation
from robodraw.web.state import PageState, changed_sections
from robodraw.web.station import Station

LOOK_SECONDS = 0.04  # between two looks for a change, which bounds what a fast machine can send a page
HEARTBEAT_SECONDS = 3.0  # by which a page tells a quiet server from a lost network

router = APIRouter(tags=["state"])


class EventStream(StreamingResponse):
    media_type = "text/event-stream"


@router.get("/state")
async def get_state(station: TheStation) -> PageState:
    return station.board.state


@router.get("/events", response_class=EventStream)
async def stream_events(station: TheStation) -> EventStream:
    """Server-sent events. The first is the whole state, and each later one has the sections that changed."""
    return EventStream(_changes(station))


async def _changes(station: Station) -> AsyncIterator[str]:
    sent: PageState | None = None
    heartbeat = 0.0
    while not station.closing:
        state = station.board.state
        if state is not sent or time.monotonic() > heartbeat:
            yield f"data: {state.model_dump_json(include=changed_sections(sent, state))}\n\n"
            sent, heartbeat = state, time.monotonic() + HEARTBEAT_SECONDS
        await asyncio.sleep(LOOK_SECONDS)
