"""The sitters in a sketch of the whole frame: skin is ruled as in a portrait, and a pet gets its eyes."""

import numpy as np

from robodraw.core.drawing import Points
from robodraw.sources.shading import face_lines
from robodraw.sources.shading.exposure import exposed
from robodraw.sources.shading.follow import Grid
from robodraw.sources.shading.grid import PEN, blur
from robodraw.sources.shading.likeness import Likeness, PenRole
from robodraw.sources.shading.settling import cover_of
from robodraw.sources.shading.sitters import SITTER_FACE, Sitters, faces_in, is_furred
from robodraw.sources.shading.strokes import Clock
from robodraw.vision import filters

WIDEST_GLINT = 9  # cells
LEAST_FACE = 60  # cells, or 20 mm for a 0.5 mm pen; a smaller face only gets more outlines


class Cast:
    """All grids are in cells. With no `sitters`, it asks nothing of the sketch."""

    def __init__(self, tone: Grid, sitters: Sitters | None, clock: Clock, role: PenRole, ruled: bool) -> None:
        self.free = np.ones_like(tone)  # for the sketch's own lines
        self.background, self.small_faces = np.zeros((2, *tone.shape), np.float32)
        self.seconds, self.clock = 0.0, clock
        self._likeness: Likeness | None = None
        self._solids: list[Points] = []
        self._glints = np.zeros(tone.shape, bool)
        if sitters is None:
            return
        parts, shown, subject = sitters = sitters.resized(tone.shape)
        faces = faces_in(parts.face)
        if faces and faces[0].width > SITTER_FACE * max(tone.shape):
            self.background = 1 - subject
        pets = [face for face in faces if is_furred(face, parts) and face.width > LEAST_FACE]
        coat = np.any([np.zeros(tone.shape), *(face.mask for face in pets)], axis=0)
        if pets and role.outlines:
            own = parts._replace(eyes=parts.eyes * coat, features=0 * parts.features)
            self._solids, finished = face_lines.solids(exposed(tone, parts), own, pets[0].width)
            cover = cover_of(self._solids, tone.shape)
            bare = finished & (cover < 0.5)
            iris = filters.dilate(filters.opening(bare, filters.disc(WIDEST_GLINT)), filters.disc(2 * PEN))
            self._glints = bare & ~iris  # a sketch has the tones for a pale iris
            self.free -= np.maximum(cover, self._glints)
            self.seconds += clock.seconds(self._solids)
        if ruled and any(face.width > LEAST_FACE and not is_furred(face, parts) for face in faces):
            self._likeness = Likeness(tone, sitters, clock, role, scene=True)
            self.free *= 1 - shown
            self.seconds += self._likeness.full_seconds()
        self.small_faces = blur(parts.face * ~coat, 4 * PEN) * role.outlines * (self.free > 0.99)

    def with_eyes(self, tone: Grid) -> Grid:
        return tone * ~self._glints

    def draw(self, scene: list[Points], seconds: float) -> list[Points]:
        """Last, so that a face can make up for what the `scene` did around it."""
        lines = self.clock.best([(len(line), line) for line in self._solids], seconds)
        if self._likeness:
            self._likeness.allow_for(scene)
            lines += self._likeness.draw(seconds - self.clock.seconds(lines), self._likeness.full_seconds())
        return lines
