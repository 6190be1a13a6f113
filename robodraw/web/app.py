"""The API and the page, behind the check of who is asking."""

import mimetypes
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from robodraw.core.errors import RobodrawError
from robodraw.web.access import Access, AccessMiddleware
from robodraw.web.errors import Conflict, Missing, TooLarge
from robodraw.web.routes import jobs, machine, preparing, simulator, state
from robodraw.web.state import ApiModel
from robodraw.web.station import Station

PAGE = Path(__file__).parent / "static"
STATUSES = {Missing: 404, Conflict: 409, TooLarge: 413}


class Failure(ApiModel):
    error: str  # one sentence: the cause, then the next step


def create_app(station: Station, access: Access) -> ASGIApp:
    mimetypes.add_type("text/javascript", ".js")  # the Windows registry often says otherwise
    app = FastAPI(
        title="robodraw",
        version=version("robodraw"),
        description="Every request needs `?token=`, from the address that `robodraw serve` printed.",
        docs_url=None,  # both viewers load their code from the internet
        redoc_url=None,
        responses={"4XX": {"model": Failure, "description": "The request was refused."}},
    )
    app.state.station = station
    for routes in state, preparing, jobs, machine, simulator:
        app.include_router(routes.router, prefix="/api")
    app.mount("/static", StaticFiles(directory=PAGE))

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(PAGE / "index.html")

    @app.exception_handler(RobodrawError)
    async def refuse(_: Request, error: RobodrawError) -> JSONResponse:
        words = station.uploads.without_folders(str(error))
        return JSONResponse({"error": words}, STATUSES.get(type(error), 400))

    @app.exception_handler(RequestValidationError)
    async def refuse_malformed(_: Request, error: RequestValidationError) -> JSONResponse:
        fault = error.errors()[0]
        where = ascii(".".join(map(str, fault["loc"])))
        return JSONResponse(
            {"error": f"The request is wrong at {where} ({fault['type']}); see /openapi.json."}, 422
        )

    @app.exception_handler(ClientDisconnect)
    async def drop(_: Request, __: ClientDisconnect) -> JSONResponse:
        return JSONResponse({"error": "The upload was cut short; send it again."}, 400)

    async def at_home(scope: Scope, receive: Receive, send: Send) -> None:
        with station.at_home():
            await app(scope, receive, send)

    return AccessMiddleware(at_home, access)
