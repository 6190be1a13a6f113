"""A sheet that a person began: who answers their lines, and the job that draws the answer."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from robodraw.core import storage
from robodraw.core.drawing import Drawing
from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.core.options.continuing import ContinueOptions
from robodraw.core.render import render
from robodraw.jobs.events import Note
from robodraw.jobs.job import Outcome, connected
from robodraw.jobs.journal import Journal
from robodraw.jobs.operator import Operator
from robodraw.jobs.rig import Rig
from robodraw.jobs.supervisors.exhibit import Exhibit
from robodraw.jobs.supervisors.turns import Turns, agree_on_subject
from robodraw.jobs.supervisors.watch import CameraWatch
from robodraw.layout import choose_sheet, context_for, lay_out
from robodraw.machine.placement import Placement
from robodraw.machine.profile import Profile
from robodraw.partners import Partner
from robodraw.partners.target import TargetPartner
from robodraw.pipeline import Plan
from robodraw.sources import SourceLike
from robodraw.vision.camera.rectify import inside
from robodraw.vision.camera.sheet_camera import EDGE_BAND
from robodraw.vision.files import PictureLike

NOTHING_TO_DO = "The drawing is finished; there is nothing to do."


class SharedSheet:
    """All that is fixed before the sheet is seen. With no `picture` to finish, the sketchbook answers."""

    def __init__(
        self, picture: "SourceLike | None", profile: Profile, options: PlanOptions, sharing: ContinueOptions
    ) -> None:
        if picture is not None and sharing.subject:
            raise RobodrawError("The picture says what is drawn; give either it or --subject.")
        self.picture, self.profile, self.options, self.sharing = picture, profile, options, sharing
        self.layout = None if picture is None else lay_out(picture, profile, options)
        self.sheet = self.layout.sheet if self.layout else choose_sheet(profile, options)
        self.sheets_finished = 1
        if sharing.exhibit and self.layout and len({layer.pen for layer in self.layout.layers}) > 1:
            raise RobodrawError("Nobody changes pens at an exhibit; give it a picture that needs only one.")

    def partner(self, placement: Placement) -> Partner:
        """A new one, for views of the sheet that have this placement."""
        sharing, room = self.sharing, inside(placement, self._border() + placement.mm_per_pixel)
        if self.layout:
            return TargetPartner(self.layout, placement, room, sharing.least_fit, sharing.sketchbook)
        from robodraw.partners.sketchbook import SketchbookPartner

        context = context_for(placement, self.sheet, self.profile, self.options)
        return SketchbookPartner(context, room, sharing.subject, sharing.sketchbook)

    def plan(self, response: Drawing, placement: Placement) -> Plan:
        kind = self.layout.source.kind if self.layout else "drawing"
        return Plan(placement.to_paper(response), self.sheet, self.profile, self.options.pen_width, kind)

    def answer_photo(self, photo: PictureLike, operator: Operator) -> Plan:
        from robodraw.vision.camera.photo import read_photo

        views, placement = read_photo(photo, self.sheet.size)
        partner = self.partner(placement)
        seen = partner.best_view(views) if isinstance(partner, TargetPartner) else views[0]
        agree_on_subject(partner, seen, operator)
        return self.plan(partner.respond(seen), placement)

    def answer_camera(self, watch: CameraWatch, operator: Operator) -> Plan:
        """With the machine wherever it is, and not connected."""
        self._expect_fills(watch)
        partner, seen = self.partner(watch.camera.placement), watch.observer.preview(parked=False)
        agree_on_subject(partner, seen, operator)
        return self.plan(partner.respond(seen), watch.camera.placement)

    def draw(self, rig: Rig, watch: CameraWatch, journal: Journal) -> tuple[Plan, Outcome]:
        """A first look comes before the port is opened, so that a refusal moves nothing."""
        self._expect_fills(watch)
        placement = watch.camera.placement
        partner = self.partner(placement)
        gallery = self._gallery() if self.sharing.exhibit else None
        seen = watch.observer.preview(parked=not (rig.profile.motion.homing or rig.profile.reach.absolute))
        if gallery:
            self._warm_up(placement)
        elif self.layout and not partner.needs_hidden(seen):
            rest = partner.respond(seen)
            if not (rest.strokes or self.sharing.turns):
                rig.operator.tell(Note(NOTHING_TO_DO))
                return self.plan(rest, placement), Outcome()
        plan_of, turns = partial(self.plan, placement=placement), self.sharing.turns
        with connected(rig, journal, watch.supervisors) as job:
            job.begin("look")
            if not gallery:
                return Turns(job, watch, partner, plan_of, turns).play(), job.outcome
            rig.operator.tell(Note(f"The exhibit is open. Its pictures go to {gallery}."))
            exhibit = Exhibit(job, watch, partial(self.partner, placement), plan_of, turns, gallery)
            exhibit.run()
        self.sheets_finished = exhibit.finished
        return plan_of(Drawing([], placement.frame, "px")), job.outcome

    def _gallery(self) -> Path:
        folder = self.sharing.gallery or storage.home() / "gallery"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise RobodrawError(
                f"Cannot keep pictures in {folder}: {error.strerror}; choose another --gallery."
            ) from error
        return folder

    def _warm_up(self, placement: Placement) -> None:
        """Load the models now, so that the first visitor does not wait for them."""
        width, height = map(int, placement.frame)
        angles = np.linspace(0, 2 * np.pi, 40)
        ring = np.column_stack([np.cos(angles), np.sin(angles)]) * min(width, height) / 6
        start = render([] if self.layout else [ring + np.array([width, height]) / 2], (width, height), 3)
        self.partner(placement).respond(start)

    def _expect_fills(self, watch: CameraWatch) -> None:
        """The picture's fills and shading may be on the sheet already, and are no obstacle."""
        for layer in self.layout.layers if self.layout else ():
            if self.layout and isinstance(layer.content, Drawing):
                drawing = replace(layer.content, pens=[layer.pen] * len(layer.content.strokes))
                watch.camera.expect(self.layout.placement.to_paper(drawing), self.options.pen_width)

    def _border(self) -> float:
        """Our lines may run into the margin after the person's, as far as the pen reaches."""
        edge, margin = self.sheet.outline(EDGE_BAND), self.options.margin
        in_reach = self.profile.reach.overshoot(edge[:-1], edge[1:]).max() <= 0
        return min(margin, EDGE_BAND) if in_reach else margin
