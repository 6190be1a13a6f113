"""What is being prepared: its files and options, and the plan that was made of them."""

import re
import shutil
import threading
from pathlib import Path

from pydantic import Field

from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.machine.profile import Profile
from robodraw.pipeline import Plan
from robodraw.web import form
from robodraw.web.errors import Conflict, Missing
from robodraw.web.planning.messages import PlanOrder, Reply, plan_folder, previews_folder, setting_of
from robodraw.web.planning.plan_files import read_plans, strokes_file
from robodraw.web.planning.process import PlanningProcess
from robodraw.web.state import DraftView, PlanningView, PreviewsView, Remark, RequestBody, StateBoard, Value
from robodraw.web.uploads import MOST_FILES, Uploads


class DraftChange(RequestBody):
    """What is left out stays as it is, and null puts an option back to its default."""

    sources: list[str] | None = Field(None, max_length=MOST_FILES, description="Ids from POST /api/files.")
    options: dict[str, Value | None] = Field({}, description="As on the command line, with _ for -.")
    files: dict[str, str | None] = Field({}, description="An id for each option that names a file.")


class Draft:
    def __init__(self, board: StateBoard, uploads: Uploads, scratch: Path, home: Path, *, warm: bool) -> None:
        self._board, self._uploads, self._scratch = board, uploads, scratch
        self._lock = threading.RLock()
        self._machine: str | None = None
        self._verb = ["plot"]
        self._setting = ""  # of the machine, when the plan was made
        self._process = PlanningProcess(scratch, home, self._hear, warm=warm)

    @property
    def view(self) -> DraftView:
        return self._board.state.draft

    @property
    def sources(self) -> list[Path]:
        return [self._uploads.path(source.id) for source in self.view.sources]

    @property
    def typed(self) -> dict[str, Value]:
        """The options, as `PlanOptions.parse` takes them."""
        view = self.view
        paths = {name: self._uploads.path(file.id) for name, file in view.files.items()}
        return view.options | {
            name: str(path.parent if name in form.FILE_IN_FOLDER else path) for name, path in paths.items()
        }

    @property
    def lasting(self) -> dict[str, Value]:
        return {name: value for name, value in self.view.options.items() if name in form.LASTING}

    def change(self, change: DraftChange) -> DraftView:
        with self._lock:
            view, is_new = self.view, change.sources is not None
            sources = (
                view.sources if change.sources is None else list(map(self._uploads.view, change.sources))
            )
            options, files = (self.lasting, {}) if is_new else (dict(view.options), dict(view.files))
            for name in [*change.options, *change.files]:
                options.pop(name, None)
                files.pop(name, None)
            for name, value in change.options.items():
                if value is not None:
                    form.require_no_path(name, value)
                    options[name] = value
            for name, upload in change.files.items():
                if name not in form.FIELDS or not form.takes_file(name):
                    raise RobodrawError(f"There is no option {name} that takes a file; see /api/form.")
                if upload is not None:
                    files[name] = self._uploads.view(upload)
                    if (needed := form.FILE_IN_FOLDER.get(name)) and files[name].name != needed:
                        raise RobodrawError(f"That is not the file that is needed; choose {needed}.")
            self._revise(
                view.model_copy(update={"sources": sources, "options": options, "files": files}), is_new
            )
            return self.view

    def plan_for(self, machine: str | None, verb: list[str]) -> None:
        """Plan again, for this machine as it is now. `verb` begins the equal command line."""
        with self._lock:
            self._machine, self._verb = machine, verb
            self._revise(self.view, is_new=False)

    def options_of(self, revision: int) -> PlanOptions:
        with self._lock:
            self._require_present(revision)
            return PlanOptions.parse(**self.typed)

    def plans(self, revision: int, profile: Profile) -> list[Plan]:
        """The very plans that were shown, if they still hold."""
        with self._lock:
            self._require_present(revision)
            if setting_of(profile) != self._setting:
                self._revise(self.view, is_new=False)
                raise Conflict("The machine's settings have changed; look at the new plan, and start again.")
            return read_plans(plan_folder(self._scratch, revision), profile)

    def strokes(self, revision: int, sheet: int) -> bytes:
        return _read(strokes_file(plan_folder(self._scratch, revision), sheet))

    def preview(self, name: str) -> bytes:
        previews = self._board.state.previews
        if name not in (previews.picture, *previews.styles.values()):
            raise Missing("That preview is no longer in use.")
        return _read(previews_folder(self._scratch) / name)

    def close(self) -> None:
        self._process.close()

    def _require_present(self, revision: int) -> None:
        plan = self._board.state.plan
        if not (plan and plan.revision == revision == self.view.revision):
            raise Conflict("The drawing has changed since that plan; look at the new one, and try again.")

    def _revise(self, view: DraftView, is_new: bool) -> None:
        revision = view.revision + 1
        view = view.model_copy(update={"revision": revision, "command": form.command_line(self._verb, view)})
        is_empty = not view.sources and not str(view.options.get("text", "")).strip()
        option, error = form.first_fault(view.options) or (None, "")
        planning = PlanningView(busy=not (is_empty or error), error=error, option=option)
        cleared = {"plan": None, "previews": PreviewsView()} if is_new or is_empty else {}
        self._board.publish(draft=view, planning=planning, **cleared)
        if planning.busy:
            order = PlanOrder(
                revision=revision, sources=self.sources, options=self.typed, machine=self._machine
            )
        else:
            order = PlanOrder(revision=revision, sources=[], options={})
        self._process.order(order)

    def _hear(self, reply: Reply) -> None:
        with self._lock:
            if reply.revision != self.view.revision:
                return
            if reply.doing:
                doing = self._uploads.without_folders(reply.doing)
                self._board.publish(planning=PlanningView(busy=True, doing=doing))
            if reply.previews:
                self._board.publish(previews=reply.previews)
            if not (reply.plan or (reply.error and self._board.state.planning.busy)):
                return
            plain = self._uploads.without_folders
            remarks = [Remark(text=plain(one.text), caution=one.caution) for one in reply.remarks or ()]
            error = plain(reply.error)
            planning = PlanningView(error=error, option=self._blamed(error), remarks=remarks)
            self._setting = reply.setting
            self._board.publish(planning=planning, plan=reply.plan or self._board.state.plan)
            self._drop_old_plans()

    def _blamed(self, error: str) -> str | None:
        """The first of the user's own options that a message names."""
        named = (flag.replace("-", "_") for flag in re.findall(r"--([a-z-]+)", error))
        return next((name for name in named if name in self.view.options or name in self.view.files), None)

    def _drop_old_plans(self) -> None:
        plan = self._board.state.plan
        shown = plan_folder(self._scratch, plan.revision if plan else 0)
        for folder in shown.parent.glob("*"):
            if folder != shown:
                shutil.rmtree(folder, ignore_errors=True)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise Missing("That belongs to an earlier plan.") from None
