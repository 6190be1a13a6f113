"""Files, options and plans."""

import io
import tempfile
import zipfile
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Header, Request, Response
from fastapi import Path as InPath

from robodraw.core import storage
from robodraw.export import save_plans
from robodraw.web.draft import DraftChange
from robodraw.web.form import FormField, form_fields
from robodraw.web.routes import Jpeg, Strokes, TheStation
from robodraw.web.state import DraftView, FileView
from robodraw.web.uploads import require_small

_RAW_BODY = {"requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string"}}}}}

router = APIRouter(tags=["preparing"])


@router.get("/form")
def get_form() -> list[FormField]:
    """Every option of a plan."""
    return form_fields()


@router.post("/files", openapi_extra=_RAW_BODY)
async def upload_file(
    station: TheStation, request: Request, name: str, content_length: Annotated[int, Header()] = 0
) -> FileView:
    """The body is the file. Its `name` tells its kind, as on the command line."""
    require_small(name, content_length)
    draft = station.draft.view
    in_use = {file.id for file in (*draft.sources, *draft.files.values())}
    return await station.uploads.receive(name, request.stream(), in_use)


@router.patch("/draft")
def change_draft(station: TheStation, change: DraftChange) -> DraftView:
    """Its plan follows in the state. New `sources` clear the options that belonged to the old ones."""
    return station.draft.change(change)


@router.get("/plans/{revision}/sheets/{sheet}", response_class=Strokes)
def get_planned_strokes(station: TheStation, revision: int, sheet: Annotated[int, InPath(ge=0)]) -> Strokes:
    """Their moments are the machine's seconds."""
    return Strokes(station.draft.strokes(revision, sheet))


@router.get("/plans/{revision}/download", response_class=Response)
def download_plan(station: TheStation, revision: int, format: Literal["gcode", "svg", "json"]) -> Response:
    """What `robodraw trace` would write; for several sheets, a ZIP of those files."""
    draft = station.draft
    plans = draft.plans(revision, station.profile(draft.options_of(revision)))
    stem = next((Path(source.name).stem for source in draft.view.sources), "text").replace(storage.ROW, "row")
    with tempfile.TemporaryDirectory() as folder:
        name = f"{stem}-plan{f'-{storage.ROW}' * (len(plans) > 1)}.{format}"
        written = save_plans(plans, Path(folder, name)).outputs
        content = _zipped(written) if written else Path(folder, name).read_bytes()
    disposition = f"attachment; filename*=UTF-8''{quote(f'{stem}-plans.zip' if written else name)}"
    return Response(
        content, media_type="application/octet-stream", headers={"Content-Disposition": disposition}
    )


@router.get("/previews/{name}", response_class=Jpeg)
def get_preview(station: TheStation, name: str) -> Jpeg:
    return Jpeg(station.draft.preview(name))


def _zipped(files: list[Path]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files:
            archive.write(file, file.name)
    return content.getvalue()
