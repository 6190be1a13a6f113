"""Sitters as an illustrator inks them: exact features, ruled skin and clothes, and hair in strands."""

import math
from typing import NamedTuple

import numpy as np

from robodraw.core.drawing import Points
from robodraw.core.render import render
from robodraw.sources.shading import face_lines
from robodraw.sources.shading.engraving import engrave
from robodraw.sources.shading.exposure import with_clear_eyes
from robodraw.sources.shading.follow import Grid
from robodraw.sources.shading.grid import PEN, Field, at, blur, ink_of
from robodraw.sources.shading.hatching import Hatching
from robodraw.sources.shading.sitters import Parts, Sitters, faces_in, ramp
from robodraw.sources.shading.strokes import Clock, join
from robodraw.vision import filters

DARKEST = 0.88  # the share of the paper that black covers
CLOTHES = 0.45  # of their tone, so that the eye goes to the face
PALEST = 0.06, 0.14  # the cover below which skin is bare, and from which it is ruled in full
PITCH = 3.8  # cells between ruled lines
RULING_PRICE = 3.0  # the squared error, in pen widths along a cell, that a lift must save
LONELY = 0.115  # the cover around a ruled line below which it would look like a scratch
CORRECTIONS = 3
ACCENTS = 0.055  # of the time
HAIR_SHARE = 0.75  # of the time that hair would get by its ink, at least; strands are quicker than ruling
CONTRAST = 1.3  # of a face's features against its broad tones: lines blur them, and are coarse beside them
FAR_FADE = 0.35  # the most of its tone that is taken from what is far from the face, to save time
TILT = -0.2  # radians; a head that leans further is ruled the other way
INKING = 0.78  # the share of the time for tone in which new paper is covered at full speed
NARROWEST = 30.0  # cells; a narrower face is drawn as coarsely as this one
LIFTS_A_CELL = 0.6  # of a face's width, for its outlines and accents
LINES_ONLY = 0.36  # of the usual time; with less, skin gets no tone


class PenRole(NamedTuple):
    """How one pen takes part."""

    slant: float = -40  # degrees; a steeper ruling looks like stubble around the mouth
    outlines: bool = True  # it draws the dark lines, which only the darkest pen should
    light: bool = False  # it is lighter than the paper
    detail: float = 1.0


def weighted(tone: Grid, parts: Parts, shown: Grid, width: float) -> Grid:
    """The share of the paper to cover."""
    face = ramp(blur(parts.face, width / 4.5), 0.02, 0.22)
    head = np.maximum(face, 0.9 * ramp(blur(parts.hair, width / 20), 0.1, 0.5))
    sharp = (tone + 0.3 * (tone - blur(tone, width / 30))).clip(-0.1, 1.05)
    return np.asarray(DARKEST * sharp * shown * parts.body * (CLOTHES + (1 - CLOTHES) * head), np.float32)


class Likeness:
    """All grids are in cells. `tone` is exposed, and `width` is that of the largest face."""

    def __init__(self, tone: Grid, sitters: Sitters, clock: Clock, role: PenRole) -> None:
        parts, shown, _ = sitters
        self.face_widths = [face.width for face in faces_in(parts.face)]
        width = max([NARROWEST, *self.face_widths])
        tone = with_clear_eyes(tone, parts) if role.outlines else tone
        self.tone, self.parts, self.shown = tone, parts, shown
        self.width, self.clock, self.role = width, clock, role
        self.body = parts.body > 0.5
        inner = filters.depth(self.body) > width / 20  # at the edge, the network mixes hair with background
        hair = filters.extend(parts.hair, inner) if inner.any() else parts.hair
        self.hair = (blur(hair, width / 40) > 0.4) & self.body
        self.features = ramp(blur(np.maximum(parts.features, parts.eyes), width / 70), 0.35, 0.6)
        self.near_face = ramp(blur(parts.face, width / 8), 0.03, 0.25) * shown
        self.edges = Field(*(blur(part, 2.5) for part in Field.along_edges(tone, 1.2)))
        self.clean = face_lines.combed(tone, self.edges)
        self.marks = (tone - face_lines.without_marks(tone, width / 9)) * self.features
        self.wanted = weighted(tone, parts, shown, width)
        whites = (blur(parts.eyes, 1) > 0.8) & (blur(tone, 1) < blur(tone, width / 25) - 0.1)
        self.smooth = self.body & ~self.hair & ~whites  # what is ruled
        self.relief = blur(parts.face, width / 5) * (0.08 * width)
        # The ruling must not run along the eyes and the mouth.
        tilt = math.atan2(*(float((part * self.features).sum()) for part in self.edges[::-1])) / 2
        self.slant = math.radians(role.slant) + (0 if tilt > TILT else math.pi / 2)
        # What the face is compared with. Strands cannot reach the contrast that ruling can.
        self.model = CONTRAST * (1 - 0.2 * blur(parts.hair, width / 3)) * tone.clip(-1, 1.2)
        self.depth = 1.0  # how much of the face's contrast the time allows

    def full_seconds(self) -> float:
        """About the time in which nothing need be left out."""
        tone = float(self.wanted.clip(0).sum()) / (INKING * self.clock.speed * PEN)
        return 1.5 * tone + LIFTS_A_CELL * sum(self.face_widths) * self.clock.stop_seconds

    def draw(self, seconds: float, usual: float) -> list[Points]:
        """Within `seconds`. In the `usual` time, the whole tone can be drawn."""
        clock, lines_only = self.clock, seconds < LINES_ONLY * usual and self.role.outlines
        lines = self._outlines(seconds, lines_only) if self.role.outlines else []
        if lines_only:
            lines += self._accents(self._ink(lines), 0.06 * seconds)
            inside = self.hair * ramp(self.shown, 0.2, 0.6) * (1 - self.features)
            need = (self.wanted + self.tone - blur(self.tone, self.width / 12)) * inside
            need = (need - 3 * blur(self._ink(lines), 2) - (inside < 0.1)).astype(np.float32)
            return lines + face_lines.locks(need, self._flow(), clock, seconds - clock.seconds(lines))

        reserve = ACCENTS * seconds
        left = max(seconds - reserve - clock.seconds(lines), 0)
        in_full = float((self.wanted * self.hair).sum())
        self._afford(left * INKING * clock.speed * PEN)
        drawn, hair = self._ink(lines), self._corrected(self.wanted) * self.hair
        target = self.wanted - 0.5 * drawn * (1 - self.features) * ~self.hair
        target -= self.role.outlines * 0.8 * self.depth * self.marks.clip(0)  # those follow their own form
        share = 1 - float(hair.clip(0).sum() / max(self.wanted.clip(0).sum(), 1))
        for_skin = min(
            1.12 * clock.seconds(self._ruling(target, drawn, 1)), left * (1 - HAIR_SHARE * (1 - share))
        )
        lines += self._strands(hair, drawn, max(in_full / max(float(hair.sum()), 1), 1), left - for_skin)
        lines += self._ruled(target, self._ink(lines), seconds - reserve - clock.seconds(lines))
        for _ in range(2):
            lines += self._accents(self._ink(lines), seconds - clock.seconds(lines))
        return lines

    def _outlines(self, seconds: float, lines_only: bool) -> list[Points]:
        parts, clock = self.parts, self.clock
        visible = self.shown > 0.2
        if not lines_only:  # dark hair makes its own edge
            hair = self.wanted * self.hair
            visible &= (blur(hair, 5) < 0.1) & ~(
                self.hair & (blur(hair, self.width / 8) * (1 - self.near_face) > 0.12)
            )
        lines = face_lines.silhouette(self.body, visible) + face_lines.solids(self.clean, parts, self.width)
        lines = clock.best([(len(line) ** 0.5, line) for line in lines], 0.5 * seconds)
        if not lines_only:  # a bolder edge stands for a dark background behind a light cheek
            behind = blur(self._band(self.tone) * ~self.body, 2) * ramp(self.near_face, 0.3, 0.8)
            lines += face_lines.silhouette(filters.depth(~self.body) < PEN, visible & (behind > 0.04))
        inside = ramp(self.shown, 0.1, 0.3) * ramp(blur(parts.body, 2), 0.7, 0.95)
        free = inside * (1 - blur(ink_of(lines, inside.shape), 0.8).clip(0, 1))
        share, keenness = (0.36, 1.3) if lines_only else (0.13, 1.0)
        share = min(share * max(len(self.face_widths), 1) ** 0.5, 0.5)  # each face needs its features
        keenness *= self.role.detail**0.5
        return lines + face_lines.contours(
            self.clean, parts, free, self.width, clock, share * seconds, keenness
        )

    def _afford(self, ink: float) -> None:
        """Lighten the drawing to about so much ink: what is far from the face first."""
        far = self.wanted.clip(0) * (1 - self.near_face)
        excess = float(self.wanted.clip(0).sum()) - ink
        self.wanted -= far * min(max(excess, 0) / max(float(far.sum()), 1), FAR_FADE)
        self.depth = min(ink / max(float(self.wanted.clip(0).sum()), 1), 1)
        self.wanted *= self.depth

    def _corrected(self, wanted: Grid) -> Grid:
        for _ in range(CORRECTIONS):
            wanted = (wanted + self.near_face * self._band(self._missing(wanted))).clip(-0.1, 0.9) * self.body
        return wanted

    def _ruled(self, target: Grid, drawn: Grid, seconds: float) -> list[Points]:
        """Ruled again and again, to make up for what the face still lacks and to fit the time."""
        price_factor = 1.0
        for number in range(2 * CORRECTIONS + 1):
            lines = self._ruling(target, drawn, price_factor)
            room = seconds / max(self.clock.seconds(lines), 1e-9)
            if room >= 1 and number >= CORRECTIONS:
                return lines
            if number < CORRECTIONS:
                error = self._missing(np.maximum(drawn, self._ink(lines))) * (1 - 0.7 * self.features)
                target = target + 0.7 * self.near_face * (1 - 0.6 * self.features) * self._band(error)
            if room < 1:
                target = target * (0.97 * max(room, 0)) ** (1 - 0.7 * self.near_face)
                price_factor /= max(room, 0.5)
        return self.clock.best([(len(line) * at(self.wanted, line).mean(), line) for line in lines], seconds)

    def _ruling(self, target: Grid, drawn: Grid, price_factor: float) -> list[Points]:
        cover = target * ramp(blur(target, 5), *PALEST)
        # Broad shadows stay open: features must show in them, and hair must be darker.
        cover -= 0.65 * (blur(cover, self.width / 15) - 0.35).clip(0)
        price = price_factor * RULING_PRICE / self.role.detail
        lines = engrave(cover, self.smooth, self.relief, self.slant, PITCH, price)
        company = blur(ink_of(lines, cover.shape), 1.5 * PITCH)
        lines = [line for line in lines if len(line) > 2 * PITCH and at(company, line).mean() > LONELY]
        dark = blur(np.maximum(self.wanted, drawn), 1)
        lines = join(lines, 1.3 * PEN, lambda _, gaps: gaps >= 0)
        return join(lines, 2 * PITCH, lambda middles, _: at(dark, middles) > 0.3)

    def _strands(self, wanted: Grid, drawn: Grid, most: float, seconds: float) -> list[Points]:
        """With time to spare, they are up to `most` times as dark as is `wanted`."""
        if seconds <= 0 or not self.hair.any():
            return []
        locks = (self.tone - blur(self.tone, 5)) * self.shown * self.hair * (1 - self.near_face / 2)
        price = 0.046 * self.clock.stop_seconds * self.clock.speed / self.role.detail
        hatching = Hatching(self._flow(), price, reach=4, stiffness=24)
        return hatching.draw(
            (wanted + locks) / DARKEST, drawn * self.hair, most * DARKEST, self.clock, seconds / 1.02
        )

    def _flow(self) -> Field:
        inside = ramp(blur(self.hair.astype(np.float32), 3), 0.8, 1) + 0.03  # its edge is no strand
        slant = math.radians(2 * self.role.slant)
        flow = [
            blur(part * inside, 5) + 2 * blur(part * inside, 14) + 0.0003 * usual
            for part, usual in zip(self.edges, (math.cos(slant), math.sin(slant)), strict=True)
        ]
        return Field(*flow)

    def _accents(self, drawn: Grid, seconds: float) -> list[Points]:
        missing = self._missing(drawn)
        missing -= blur(missing, self.width / 13)
        need = (1.3 * missing + 0.6 * (self.clean - blur(self.clean, 3)) + 0.2 * self.marks) * self.features
        need += 1.5 * missing * self.near_face * self.hair * (1 - self.features)
        return face_lines.accents((need * self.body).astype(np.float32), self.edges, self.clock, seconds)

    def _missing(self, ink: Grid) -> Grid:
        return np.asarray(self.depth * self.model - ink, np.float32)

    def _band(self, grid: Grid) -> Grid:
        """The sizes of detail by which a face is recognised."""
        return blur(grid, self.width / 60) - blur(grid, self.width / 13)

    def _ink(self, lines: list[Points]) -> Grid:
        return render(lines, (self.tone.shape[1], self.tone.shape[0]), PEN).darkness
