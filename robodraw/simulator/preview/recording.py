"""All that a preview shows, in bed millimetres."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Indices, Pen, Points
from robodraw.machine.profile import Profile
from robodraw.machine.sheet import Sheet
from robodraw.simulator.paper import Track

TRAVEL = -1
COLOURS = {
    "desk": "#e8eaee",
    "reach": "#d3e4f5",
    "travel": "#e3b3ae",
    "machine": "#46546a",
    "pen": "#e5383b",
    "person": "#2a7de1",
}
ORDER_COLOURS = ("#3b1f8f", "#1d6fd8", "#0fa39a", "#5bb021", "#e3a008", "#e5381f")  # first to last


@dataclass(frozen=True)
class Recording:
    """The pen's whole path. Each array has a row a point, about the movement that ends there."""

    points: Points
    times: NDArray[np.float64]  # seconds from the start
    pen: Indices  # an index into `pens`, or TRAVEL
    pens: list[Pen]
    pen_width: float
    sheet: Points  # its outline
    reach: Points | None  # shown for an arm, whose base is at the origin
    title: str = ""
    caption: str = ""
    person: list[Points] = field(default_factory=list)  # what was on the sheet already
    paper_colour: str = "#ffffff"

    @property
    def colours(self) -> dict[str, str]:
        return COLOURS | {"paper": self.paper_colour}

    @property
    def bounds(self) -> Points:
        """The lowest and the highest corner of the view."""
        arm = [] if self.reach is None else [self.reach, np.array([[0.0, -20.0]])]
        shown = np.concatenate([self.sheet, self.points, *arm])
        border = 0.025 * np.ptp(shown, axis=0).max()
        return np.array([shown.min(axis=0) - border, shown.max(axis=0) + border])


def recording_of(
    tracks: Sequence[Track],
    pen_changes: Sequence[tuple[float, Pen]],
    pen_width: float,
    sheet: Sheet,
    profile: Profile,
) -> Recording:
    """`pen_changes` says from what time on each pen was in the holder."""
    sizes = np.array([len(track.points) for track in tracks])
    starts = np.cumsum(sizes) - sizes
    points = np.concatenate([track.points for track in tracks])
    times = np.concatenate([track.times for track in tracks])
    in_holder = np.searchsorted([time for time, _ in pen_changes[1:]], times)
    pen = np.where(np.repeat([track.inked for track in tracks], sizes), in_holder, TRAVEL)
    began = times[np.argmax(np.diff(points, axis=0).any(axis=1) | (pen[1:] != TRAVEL))]  # connecting is over
    # Each track is reached by a travel of no length, so that a dot too is a movement with ink.
    points, times = (np.insert(column, starts, column[starts], axis=0) for column in (points, times))
    return Recording(
        points=profile.axes.to_bed(points),
        times=np.maximum(times - began, 0),
        pen=np.insert(pen, starts, TRAVEL),
        pens=[pen for _, pen in pen_changes] or [Pen()],
        pen_width=pen_width,
        sheet=sheet.outline(),
        reach=profile.reach.outline() if profile.reach.base else None,
    )
