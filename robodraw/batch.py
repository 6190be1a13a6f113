"""From sources to sheets: several files, copies, the rows of a table, the pages of a text, and tiles."""

from collections.abc import Sequence

from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.machine.profile import Profile
from robodraw.pipeline import Plan, plan_source
from robodraw.sources import SourceLike


def plan_sheets(sources: Sequence[SourceLike], profile: Profile, options: PlanOptions) -> list[Plan]:
    """A plan for each sheet, in the order of drawing. All of them are checked, down to the machine's reach."""
    if not sources:
        raise RobodrawError("There is nothing to draw; give a file, or words with --text.")
    plans = [plan_source(source, profile, options) for source in sources]
    for plan in plans:
        _ = plan.program  # compiling it checks the reach
    return plans * options.copies
