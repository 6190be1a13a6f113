"""What the server and its planning process say to each other, as lines of JSON."""

from pathlib import Path

from robodraw.machine.profile import Profile
from robodraw.machine.sheet import taught_sheet
from robodraw.web.state import ApiModel, PlanView, PreviewsView, Remark, Value


class PlanOrder(ApiModel):
    """Each one cancels the one before. One with neither sources nor options does only that."""

    revision: int
    sources: list[Path]
    options: dict[str, Value]
    machine: str | None = None


class Reply(ApiModel):
    """The first to an order is empty, and says that it was taken up."""

    revision: int
    doing: str = ""
    plan: PlanView | None = None
    setting: str = ""  # see `setting_of`
    error: str = ""
    remarks: list[Remark] | None = None
    previews: PreviewsView | None = None


def setting_of(profile: Profile) -> str:
    """All that a plan takes from the machine. If this has changed, the plan is not the one to draw."""
    return f"{profile.model_dump_json()} {taught_sheet(profile)!r}"


def plan_folder(scratch: Path, revision: int) -> Path:
    return scratch / "plans" / str(revision)


def previews_folder(scratch: Path) -> Path:
    return scratch / "previews"
