"""A partner who knows the picture that the person is copying."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from robodraw.core.drawing import Drawing, remaining
from robodraw.core.errors import RobodrawError
from robodraw.core.ink import Ink, Mask
from robodraw.layout import Layout
from robodraw.machine.placement import Placement
from robodraw.partners.sketchbook import SketchbookPartner
from robodraw.pipeline import plan_layers, plan_layout
from robodraw.planners.continuation import POOR_FIT, Fit, fit_target
from robodraw.planners.continuation.cover import spans_outside

log = logging.getLogger(__name__)

UPRIGHT_BONUS = 0.1  # of fit, for a photo taken the way up that the sheet lies
NOTICEABLE = 3.0  # mm of the picture


class TargetPartner:
    """`placement` is that of the views of the sheet, and `room` is where in them our ink may go.

    The picture is fitted to the sheet once. From the first stroke on, a sketchbook partner carries on with
    what remains of it, and finishes whatever else the person adds.
    """

    def __init__(
        self,
        layout: Layout,
        placement: Placement,
        room: Mask,
        least_fit: float | None = None,
        sketchbook: Path | None = None,
    ) -> None:
        self.layout, self.placement, self.room = layout, placement, room
        self.least_fit = POOR_FIT if least_fit is None else least_fit
        self._context = layout.context(placement)
        self._last: tuple[Ink, Fit] | None = None
        self._in_turns = SketchbookPartner(self._context, room, sketchbook=sketchbook)

    @property
    def subject(self) -> str | None:
        return self._in_turns.subject

    @subject.setter
    def subject(self, subject: str | None) -> None:
        self._in_turns.subject = subject

    def best_view(self, views: Sequence[Ink]) -> Ink:
        """Of the ways round that a photographed sheet might lie."""
        fits = [(view, self._fit(view)) for view in views]
        self._last = max(fits, key=lambda pair: pair[1].score + UPRIGHT_BONUS * (pair is fits[0]))
        return self._last[0]

    def guesses(self, seen: Ink) -> list[str]:
        return self._in_turns.guesses(seen) if self._in_turns.memory.is_begun else []

    def needs_hidden(self, seen: Ink) -> bool:
        if self._in_turns.memory.is_begun:
            return self._in_turns.needs_hidden(seen)
        return self._good_fit(seen).hidden * self.placement.mm_per_pixel > NOTICEABLE

    def respond(self, seen: Ink) -> Drawing:
        memory = self._in_turns.memory
        if memory.is_begun and self._last:
            return replace(self._in_turns.respond(seen), fit=self._last[1].score)
        rest = self._rest_of_picture(seen)
        memory.offer(seen, rest)
        return rest

    def drew(self, part: Drawing) -> None:
        self._in_turns.drew(part)

    def _rest_of_picture(self, seen: Ink) -> Drawing:
        fit = self._good_fit(seen)
        if fit.blank and not self.needs_hidden(seen):
            log.info("The sheet is blank, so the whole picture is drawn.")
            return replace(self.placement.to_pixels(plan_layout(self.layout).drawing), fit=fit.score)
        planned = Drawing([], self.placement.frame, "px")
        if fit.layers:
            planned = plan_layers(fit.layers, fit.drawn, self._context)
        drawing = remaining(planned, spans_outside(planned, self.room))
        lost = (fit.hidden + planned.ink_length - drawing.ink_length) * self.placement.mm_per_pixel
        if lost > NOTICEABLE:
            log.warning(
                "%.0f mm of the picture are left out, as they would be off the sheet or out of sight.", lost
            )
        return replace(drawing, fit=fit.score)

    def _fit(self, seen: Ink) -> Fit:
        if self._last is None or self._last[0] is not seen:
            placed = self.placement.inverse @ self.layout.placement.matrix
            self._last = seen, fit_target(self.layout.layers, seen, self._context.pen_width, placed)
        return self._last[1]

    def _good_fit(self, seen: Ink) -> Fit:
        fit = self._fit(seen)
        if fit.score < self.least_fit:
            raise RobodrawError(
                f"What is on the sheet does not match the picture (fit {fit.score:.2f}, where"
                f" {self.least_fit:.2f} is needed); check the picture and which way up the sheet lies,"
                " or lower --least-fit."
            )
        return fit
