"""Finish a person's own drawing, with no target picture: see what it might be, and recall the rest."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import shapely

from robodraw.core.context import Context
from robodraw.core.drawing import Drawing, MoveCosts, Pen, Points
from robodraw.core.ink import Ink, Mask
from robodraw.core.options import PlanOptions
from robodraw.core.render import render
from robodraw.partners.sheet_memory import SMALLEST_IDEA, SeenLines, SheetMemory
from robodraw.partners.sketch_files import open_sketchbook, reference_context
from robodraw.pipeline import plan_layers
from robodraw.planners.continuation.fit import LINE_WIDTH
from robodraw.planners.continuation.sketch import Sketch, shape_of
from robodraw.sources.layer import Layer

if TYPE_CHECKING:
    from robodraw.partners.completer import Completer
    from robodraw.vision.files import PictureLike

GUESSES = 3
OWN_DRAWING = 0.6  # of the room: the size of what we begin on a blank sheet
PLANNING_SIZE = 440  # px; the planners get each drawing at this size, so that a small one keeps its details
MOST_MATCHED = 120  # lines of one thing; its shorter ones are only avoided
MOST_THINGS = 6  # in one turn
# Two groups of lines are one thing if the gap between them, in the larger one's size, is under:
CLOSE_BY, CLOSE_BY_IF_TOLD = 0.35, 1.0
FAR_APART = 0.25  # of the sheet's longer side; further than this, they are two things
SURE = 0.4  # in between, a group is a thing of its own if the recogniser gives one subject this chance


class SketchbookPartner:
    """Made for one sheet. `room` is where our ink may go; `context` and all lengths are in the view's pixels.

    `subject` names the largest new thing. It is used up by `drew`, so the next new thing is guessed again.
    """

    def __init__(
        self,
        context: Context,
        room: Mask | None = None,
        subject: str | None = None,
        sketchbook: Path | None = None,
    ) -> None:
        self._context, self._sketchbook = context, open_sketchbook(sketchbook)
        self.subject = None if subject is None else self._sketchbook.find(subject)
        self.memory = SheetMemory(context.pen_width, room)
        self._answered: str | None = None  # the subject of the last answer
        self._under_way: str | None = None  # the same, once some of it is drawn

    def guesses(self, seen: Ink) -> list[str]:
        things = self._things(self.memory.look(seen))
        return list(self._completer().chances(things[0].parts))[:GUESSES] if things else []

    def respond(self, seen: Ink) -> Drawing:
        look = self.memory.look(seen)
        told = None if self.subject is None else self._sketchbook.find(self.subject)
        rest = self.memory.carried_on(look)
        subjects: list[str] = []
        added: list[Points] = []
        for thing in self._things(look):
            completer = self._completer()
            subjects.append(told if told and not subjects else next(iter(completer.chances(thing.parts))))
            paper = replace(look.paper, lines=look.paper.lines + added)
            added += self._planned(
                completer.finish(thing.main_lines(MOST_MATCHED), subjects[-1], paper), thing.parts, added
            )
        if not subjects and not self.memory.is_begun:
            rng = np.random.default_rng(self._context.options.seed)
            subjects = [told or str(rng.choice(self._sketchbook.subjects))]
            added = self._planned(self._own_drawing(subjects[0], look.paper.room, rng), [], [])
        self._answered = subjects[0] if subjects else self._under_way
        pens = [rest.pens[0] if rest.pens else Pen()] * len(added) + rest.pens
        answer = Drawing(added + rest.strokes, seen.size, "px", pens=pens, subject=self._answered)
        self.memory.offer(seen, answer)
        return self.memory.in_room(seen, answer)

    def drew(self, part: Drawing) -> None:
        self.memory.drew(part)
        self.subject, self._under_way = None, self._answered

    def needs_hidden(self, seen: Ink) -> bool:
        return self.memory.hides(self.memory.look(seen))

    def _completer(self) -> "Completer":
        from robodraw.partners.completer import Completer  # which brings torch

        options = self._context.options
        return Completer(self._sketchbook, options.recogniser, options.device)

    def _things(self, look: SeenLines) -> list[Sketch]:
        """The new things on the sheet, largest first. Small marks far from all of them are strays."""
        side, close_by = max(look.seen.size), CLOSE_BY if self.subject is None else CLOSE_BY_IF_TOLD
        things: list[Sketch] = []
        for group in sorted(map(Sketch, look.ideas), key=lambda group: -group.size):
            hull = shapely.GeometryCollection(group.shapes).convex_hull
            gaps = [hull.distance(shape_of(np.concatenate(thing.parts)).convex_hull) for thing in things]
            if not things:
                things.append(group)
                continue
            nearest, gap = int(np.argmin(gaps)), min(gaps)
            size, is_small = things[nearest].size, group.size < SMALLEST_IDEA * side
            if is_small and gap > max(size / 2, 2 * SMALLEST_IDEA * side) and size > 3 * group.size:
                continue
            if (
                is_small
                or gap < close_by * size
                or (gap < FAR_APART * side and not self._is_sure(group, things[nearest]))
            ):
                things[nearest] = Sketch(things[nearest].parts + group.parts)
            elif len(things) < MOST_THINGS:
                things.append(group)
        return things

    def _is_sure(self, *groups: Sketch) -> bool:
        return all(max(self._completer().chances(group.parts).values()) > SURE for group in groups)

    def _own_drawing(self, subject: str, room: Points, rng: np.random.Generator) -> list[Points]:
        sketches = self._sketchbook.sketches(subject)
        sketch = sketches[rng.integers(len(sketches))]
        scale = OWN_DRAWING * (np.ptp(room, axis=0) / (np.ptp(sketch.bounds, axis=0) + 1e-9)).min()
        return [(part - sketch.centre) * scale + room.mean(axis=0) for part in sketch.parts]

    def _planned(self, lines: list[Points], theirs: list[Points], before: list[Points]) -> list[Points]:
        """The strokes with which the chosen method draws `lines`, after the strokes `before`."""
        if not lines:
            return []
        whole, context = Sketch(lines + theirs), self._context
        zoom = PLANNING_SIZE / whole.size
        corner = whole.bounds[0] - 4 * LINE_WIDTH / zoom
        width, height = np.ceil(np.ptp(whole.bounds, axis=0) * zoom + 8 * LINE_WIDTH).astype(int).tolist()

        def ink(strokes: list[Points]) -> Ink:
            return render([(stroke - corner) * zoom for stroke in strokes], (width, height), LINE_WIDTH)

        def zoomed(place: tuple[float, float] | Points) -> tuple[float, float]:
            x, y = ((place - corner) * zoom).tolist()
            return x, y

        costs = context.costs
        lengths = np.array(
            [costs.draw_speed, costs.travel_speed, costs.acceleration, costs.junction_deviation]
        )
        draw_speed, travel_speed, acceleration, deviation = (lengths * zoom).tolist()
        context = Context(
            min(context.pen_width * zoom, LINE_WIDTH),
            zoomed(before[-1][-1] if before else context.start),
            MoveCosts(draw_speed, travel_speed, acceleration, deviation, costs.lift_seconds),
            context.end and zoomed(context.end),
            context.options,
        )
        planned = plan_layers([Layer(Pen(), ink(lines))], ink(theirs) if theirs else None, context)
        return [stroke / zoom + corner for stroke in planned.strokes]


def complete(
    drawn: "PictureLike", subject: str | None, sketchbook: Path | None, options: PlanOptions
) -> Drawing:
    """`robodraw.complete`: the strokes to add, in the pixels of `drawn`, for the reference machine."""
    from robodraw.sources.raster import read_ink

    seen = read_ink(drawn)
    return SketchbookPartner(reference_context(seen.size, options), None, subject, sketchbook).respond(seen)
