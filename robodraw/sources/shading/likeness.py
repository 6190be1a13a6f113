"""Sitters as an illustrator inks them: exact features, ruled skin and clothes, and hair in strands."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from robodraw.core.drawing import Points, pack
from robodraw.core.ink import Mask
from robodraw.sources.shading import face_lines
from robodraw.sources.shading.balance import BACKDROP_REACH, Resemblance, balanced
from robodraw.sources.shading.ears import LIKELY_EAR, ear_lines
from robodraw.sources.shading.engraving import PALE, PITCH, engrave
from robodraw.sources.shading.exposure import with_clear_eyes, with_clear_nose, with_fill_light
from robodraw.sources.shading.follow import STEP, Grid
from robodraw.sources.shading.grid import PEN, Field, at, blur, ink_of, mean_within
from robodraw.sources.shading.hair import Hair
from robodraw.sources.shading.hatching import LIFT_PRICE, Hatching
from robodraw.sources.shading.jaw import jaw
from robodraw.sources.shading.outline import silhouette, swollen
from robodraw.sources.shading.settling import cover_of, settled
from robodraw.sources.shading.sitters import Parts, Sitters, faces_in, is_furred, ramp, surroundings
from robodraw.sources.shading.strokes import Clock, clipped, join
from robodraw.vision import filters

DARKEST = 0.88  # the share of the paper that black covers
CLOTHES = 0.38  # of their tone, so that the eye goes to the face
DARKEST_CLOTHES = 0.48  # the share of the paper that they cover at most, or a collar would be a blot
BACKDROP = 0.026  # of the ink, for a dark background where it lay beside a lit face
RULING_PRICE = 2.4  # the squared error, in pen widths along a cell, that a lift must save
OVERLAP = 0.09  # face widths by which the outline runs on into dark hair, or it would float
BROWS = 0.13, 0.09  # face widths from an animal's eye, within which what seems a brow is only fur
BESIDE_OUTLINE = 0.04  # face widths, within which a contour would only double it
SWELLING = 0.24, 0.12  # face widths from a face, between which its outline may come to swell
HAIRLINE = 0.06  # face widths by which the map of the hair may fall short
LIP_TINT = 0.2  # of the tones, for their colour
KEENNESS = 0.7, 1.3  # for faint lines, in a drawing with tone and in one without
SPECKS = 7, 5, 4  # points; after each settling, a ruled line that has shrunk to so few is dropped
HIDING = 0.33  # the share of the paper that is ruled, from which a short line is not seen by itself
CORRECTIONS, CORRECTION = 3, 0.8
FEATURES_SHARE = 0.1  # of the time, at most, for the tone in lips and an animal's features
CONTOURS_SHARE = 0.17, 0.4  # of the time, for one face's lines in a drawing with tone and without
CONTRAST = 1.12  # of a face's features against its broad tones: lines blur them, and are coarse beside them
FAR_FADE = 0.7  # the most of its tone that is taken from what is far from the face, to save time
TILT = -0.2  # radians; a head that leans further is ruled the other way
INKING = 0.68  # the share of the time for tone in which new paper is covered at full speed
NARROWEST = 30.0  # cells; a narrower face is drawn as coarsely as this one
FULL_WIDTH = 220  # cells; in a narrower face, shorter lines are worth their lifts
LIFTS_A_FACE = 120  # for its outlines and features
LEAST_BEARD = 0.02  # square face widths of ink on the chin; hair beside the cheeks is no beard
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
    """All grids are in cells, and `tone` is exposed. In a `scene`, something else draws what is not shown."""

    def __init__(
        self, tone: Grid, sitters: Sitters, clock: Clock, role: PenRole, scene: bool = False
    ) -> None:
        left, top, across, down = cv2.boundingRect((sitters.shown > 0).view(np.uint8))
        margin = scene * max(across, down) // 5  # a portrait's blank margin is not compared with anything
        left, top, right, bottom = max(left - margin, 0), max(top - margin, 0), left + across, top + down
        window = np.s_[top : max(bottom + margin, top + 8), left : max(right + margin, left + 8)]
        parts, shown, _ = sitters.mapped(lambda plane: plane[window].copy())
        tone, faces = tone[window].copy(), faces_in(parts.face)
        self.corner, self.scene, self.faces = (left, top), scene, faces
        self.width = width = max([NARROWEST, *(face.width for face in faces)])
        matters = surroundings(faces, tone.shape) * (1 if scene else shown)
        tone = with_fill_light(tone, parts, width)
        self.face = Resemblance(CONTRAST * tone.clip(-1, 1.3), matters, width)
        tone = with_clear_eyes(tone, parts) if role.outlines else tone
        brows = ramp(filters.depth(parts.eyes < 0.5) / width, *BROWS) * parts.coat
        parts = parts._replace(features=parts.features * (1 - brows))
        tone = with_clear_nose(tone, parts, width) if role.outlines else tone
        parts = parts._replace(lips=parts.lips * (parts.coat < 0.5))
        self.tone, self.parts, self.shown, self.clock, self.role = tone, parts, shown, clock, role
        self.near_face = ramp(blur(parts.face, width / 8), 0.03, 0.25) * shown
        self.edges = Field(*(blur(part, 2.5) for part in Field.along_edges(tone, 1.2)))
        self.clean = face_lines.combed(tone, self.edges)
        self.wanted = weighted(tone + LIP_TINT * parts.lips.clip(0) * role.outlines, parts, shown, width)
        self.furred = bool(faces) and is_furred(faces[0], parts)
        self._divide()

    def _divide(self) -> None:
        """Each cell gets one kind of line, since lines that cross look scribbled."""
        tone, parts, width, furred = self.tone, self.parts, self.width, self.furred
        self.body = parts.body > 0.5
        self.features = ramp(blur(np.maximum(parts.features, parts.eyes), width / 70), 0.35, 0.6)
        eyes = blur(parts.eyes, 1) > 0.75
        lighter = blur(tone, width / 25) - blur(tone, 1)
        whites = eyes & (lighter > (0.1 if furred else -0.05))
        whites |= (self.features > 0.5) & (lighter > 0.15)  # teeth
        self.solids, finished = face_lines.solids(self.clean, parts, width)
        self.finished = (finished | (parts.lips < -0.5)) & self.role.outlines
        whites = whites & (parts.lips < 0.5) & self.role.outlines | self.finished
        formed = parts.lips > 0.3
        if (coat := parts.coat > 0.5).any():
            fur = face_lines.without_marks(tone, width / 7)
            marks = ramp((tone - fur) * self.features - 0.6 * fur.clip(0), 0.1, 0.2)
            formed |= coat & (eyes | (blur(marks, 2) > 0.5))
        self.formed = formed & self.body & self.role.outlines & ~whites

        inner = filters.depth(self.body) > width / 20  # at the edge, the network mixes hair with background
        hair = filters.extend(parts.hair, inner) if inner.any() else parts.hair
        hair = blur(hair if furred else hair - 0.15 * parts.face, width / 40)  # stubble is only a tone
        rest = self.body & ~self.formed & ~whites & (self.shown > 0)
        hairy = rest & self._to_hairline(hair > 0.4) & (parts.ears < LIKELY_EAR)
        self.hair = Hair(hairy, tone, self.edges, math.radians(self.role.slant), self.clock)
        self.curly = not furred and not self.scene and self.hair.is_curly(width)
        self.smooth = rest & ~self.hair.area  # what is ruled
        self.relief = blur(parts.face, width / 5) * (0.08 * width)
        # The ruling must not run along the eyes and the mouth.
        self.tilt = tilt = math.atan2(*(float((part * self.features).sum()) for part in self.edges[::-1])) / 2
        self.slant = math.radians(self.role.slant) * (1 if tilt > TILT else -0.8)

    def _to_hairline(self, hair: Mask) -> Mask:
        """With what is as dark beside it, which would be ruled as a fringe of ticks."""
        reach = HAIRLINE * self.width
        beside = (filters.depth(~hair) < reach) & (self.features < 0.3)
        dark, light = (mean_within(self.tone, area & self.body, reach) for area in (hair, ~beside))
        return hair | beside & (blur(self.tone, 1.5) > light + np.maximum(0.6 * (dark - light), 0.15))

    def full_seconds(self) -> float:
        """About the time in which nothing need be left out."""
        tone = float(self.wanted.clip(0).sum()) / (INKING * self.clock.speed * PEN)
        return 1.15 * tone + LIFTS_A_FACE * len(self.faces) * self.clock.stop_seconds

    def allow_for(self, scene: list[Points]) -> None:
        """Count the scene's ink as part of the face."""
        cover = self._cover([line - self.corner for line in scene])
        self.face = self.face._replace(tone=self.face.tone - cover)

    def draw(self, seconds: float, usual: float) -> list[Points]:
        """Within `seconds`. In the `usual` time, the whole tone can be drawn."""
        in_line = seconds < LINES_ONLY * usual and self.role.outlines
        lines = self._in_line(seconds) if in_line else self._in_tone(seconds)
        return [np.add(line, self.corner) for line in lines]

    def _in_line(self, seconds: float) -> list[Points]:
        clock, hair = self.clock, self.hair
        jaws, minor = self._jaws_and_ears()
        if not self.furred:
            minor += hair.hairline(self.parts, self.smooth, HAIRLINE * self.width)
        lines = silhouette(self.body, self.shown > 0.2) + jaws
        lines = self._features(lines, minor, seconds, CONTOURS_SHARE[1], KEENNESS[1])
        inside = hair.area * ramp(self.shown, 0.2, 0.6) * (1 - self.features)
        beard = np.zeros_like(inside)
        for face in self.faces if not self.furred else ():
            beard[round(face.y + 0.1 * face.width) :] += face.mask[round(face.y + 0.1 * face.width) :]
        beard = ramp(blur(beard, self.width / 25), 0.25, 0.5) * inside * self.wanted
        chins = [
            np.s_[:, round(max(face.x - face.width / 4, 0)) : round(face.x + face.width / 4)]
            for face in self.faces
        ]
        if sum(beard[chin].sum() for chin in chins) > LEAST_BEARD * self.width**2:
            lines += hair.strands(beard, 0 * beard, 0.5, 1, 0.55 * (seconds - clock.seconds(lines)))
        left, crowded = seconds - clock.seconds(lines), blur(self._cover(lines), 3)
        need = (self.wanted + self.tone - blur(self.tone, self.width / 12)) * inside
        return lines + hair.locks((need - 6 * crowded - (inside < 0.1)).astype(np.float32), left)

    def _in_tone(self, seconds: float) -> list[Points]:
        clock, hair = self.clock, self.hair
        fixed = []
        if self.role.outlines:
            jaws, ears = ([], []) if self.scene else self._jaws_and_ears()  # there, a face may be a guess
            fixed = self._features(jaws, ears, seconds, CONTOURS_SHARE[0], KEENNESS[0])
        in_full = float((self.wanted * hair.area).sum())
        self._afford(max(seconds - clock.seconds(fixed), 0) * INKING * clock.speed * PEN)
        head = ramp(blur(np.maximum(self.parts.face, hair.area), self.width / 30), 0.05, 0.4)
        darkest = (DARKEST * self.parts.body * ramp(self.shown, 0, 0.9)).clip(
            0, DARKEST_CLOTHES + head + self.scene
        )
        backdrop = BACKDROP if self.role.outlines and not self.scene else 0
        composed, self.wanted = self.wanted, balanced(self.wanted, darkest, self.body, backdrop, self.face)
        # What the balance adds to lit skin would be a smudge, so pale patches get only a little of it.
        ground = np.minimum(0.7 * composed + 0.3 * self.wanted, 1.5 * self.wanted)
        self.ground = mean_within(ground, self.smooth, self.width / 50)
        fixed += self._outline() if self.role.outlines else []
        self.wanted *= self.body
        if self.role.outlines and not (self.scene or self.furred):
            self.wanted = np.maximum(self.wanted, hair.least_tone() * self.shown * (1 - self.face.matters))

        sharp = self.wanted + (self.clean - blur(self.clean, 4)) * self.formed
        strands = self._along_form(sharp, self._cover(fixed), FEATURES_SHARE * seconds)
        drawn, left = self._cover(fixed + strands), max(seconds - clock.seconds(fixed + strands), 0)
        target = self.wanted - blur(drawn, 1)
        sheen = hair.sheen() * self.shown * (1 - self.face.matters / 2)
        ink = max(float((self.wanted * hair.area).sum()), 1)
        for_hair = left * ink / max(float(self.wanted.sum()), ink)
        if self.curly:  # loops are too coarse for a hairline
            self.smooth |= hair.area & (
                blur((self.body & ~hair.area) * self.near_face, self.width / 25) > 0.05
            )
        for_hair = max(for_hair, left - 1.1 * clock.seconds(self._joined(self._ruling(target, 1))))
        if self.curly:
            looped = np.where(self.smooth, self.wanted / 2, self.wanted) + sheen / 3
            fixed += hair.curls(looped.astype(np.float32), for_hair)
            target -= 0.6 * blur(self._cover(fixed), 2) * hair.area
        else:
            tone = (self.wanted * hair.area + sheen) / DARKEST
            strands += hair.strands(tone, drawn, DARKEST * max(in_full / ink, 1), self.role.detail, for_hair)
        if self.role.outlines and not self.scene:
            fixed += self._missing_outline(fixed, strands)

        ruled = self._ruled(target, self._cover(fixed + strands), seconds - clock.seconds(fixed + strands))
        for shortest in SPECKS:  # what is dropped is made up for in the next round
            moved = settled(strands, ruled, fixed, sharp + sheen, self.face)
            ruled = self._tidied(moved[len(strands) :], shortest)
            strands = clipped(moved[: len(strands)], ~self.finished)  # fur may have slid into an eye
        lines = strands + self._joined(ruled)
        worths = [len(line) * (0.2 + at(self.near_face, line).mean()) for line in lines]
        return clock.best(list(zip([math.inf] * len(fixed) + worths, fixed + lines, strict=True)), seconds)

    def _tidied(self, ruled: list[Points], shortest: int) -> list[Points]:
        """Without what has strayed off the sitter or into eyes and teeth, or is a tick on pale skin."""
        reach = PEN + BACKDROP_REACH / 2 * self.width * self.face.matters  # there, it stands for a backdrop
        allowed = (self.scene | (filters.depth(~self.body) < reach)) & ~self.finished
        cover, pieces = blur(self._cover(ruled), PITCH), clipped(ruled, allowed)
        return [piece for piece in pieces if len(piece) > shortest or at(cover, piece).min() > HIDING]

    def _jaws_and_ears(self) -> tuple[list[Points], list[Points]]:
        free = (filters.depth(self.body) > 2 * PEN) & (self.shown > 0.2)
        people = [face for face in self.faces if not is_furred(face, self.parts)]
        jaws = [line for face in people for line in jaw(self.tone, face, self.tilt, free & ~self.hair.area)]
        return jaws, ear_lines(self.parts, people, free)

    def _outline(self) -> list[Points]:
        """Dark hair makes its own edge. The background gets no more than its share of the ink."""
        behind, away = self.wanted * ~self.body, filters.depth(~self.body)
        behind *= ramp(filters.depth(self.parts.face < 0.5) / self.width, *SWELLING)
        hair = (self.wanted + self.curly) * self.hair.area
        thick = self.hair.area & (blur(hair, self.width / 8) * (1 - self.near_face) > 0.12)
        needed = (blur(hair, 5) < 0.1) & ~thick
        needed = filters.depth(~(needed & self.body)) < OVERLAP * self.width
        edge = silhouette(self.body, (self.shown > 0.2) & needed)
        allowed = BACKDROP * float(self.wanted.sum()) / PEN / STEP
        for share in np.linspace(2, 0, 24):
            lines = swollen(edge, share * behind, BACKDROP_REACH * self.width)
            if (at(away, pack(lines)[0]) > PEN).sum() <= allowed:
                break
        return lines

    def _missing_outline(self, fixed: list[Points], strands: list[Points]) -> list[Points]:
        """Where hair was to make its own edge, but is lit from behind or too fair to have been drawn."""
        reach = BESIDE_OUTLINE * self.width
        bare = self.hair.area & ~filters.erode(self.body, filters.TOUCHING)
        bare &= mean_within(self._cover(strands), self.body, reach / 2) < PALE
        bare &= filters.depth(self._cover(fixed) == 0) > reach
        return silhouette(self.body, (self.shown > 0.2) & (filters.depth(~bare) < reach))

    def _features(
        self, outline: list[Points], minor: list[Points], seconds: float, share: float, keenness: float
    ) -> list[Points]:
        """The `outline`, the solid shapes, `minor` lines if they fit, and a `share` of time in contours."""
        parts, clock = self.parts, self.clock
        lines = outline + self.solids + face_lines.lower_lips(parts.lips * self.body, self.tilt, self.width)
        lines += face_lines.smiles(self.clean, parts.lips, self.width)
        # With little time, the outline and the eyes come first, and then a nose before any scraps.
        worths = [len(line) * (1 + 20 * at(parts.eyes, line).max()) for line in lines]
        worths[: len(outline)] = [math.inf] * len(outline)
        lines = clock.best(list(zip(worths, lines, strict=True)), 0.6 * seconds)
        minor = clock.best(
            [(len(line), line) for line in minor], max(0.6 * seconds - clock.seconds(lines), 0)
        )
        lines, outline = lines + minor, outline + minor
        inside = ramp(self.shown, 0.1, 0.3) * ramp(blur(parts.body, 3), 0.8, 0.97) * ~self.finished
        free = np.pad(inside[3:-3, 3:-3], 3) * (1 - blur(ink_of(lines, inside.shape), 0.8).clip(0, 1))
        if outline:
            free *= filters.depth(ink_of(outline, inside.shape) == 0) > BESIDE_OUTLINE * self.width
        share = min(share * max(len(self.faces), 1) ** 0.5, 0.5)  # each face needs its features
        keenness *= self.role.detail**0.5
        return lines + face_lines.contours(
            self.clean, parts, free, self.width, self.tilt, clock, share * seconds, keenness
        )

    def _along_form(self, wanted: Grid, drawn: Grid, seconds: float) -> list[Points]:
        """The tone in lips, and in an animal's features."""
        if not self.formed.any():
            return []
        level = 0.02 * self.parts.lips.clip(0)  # or a lip's gloss would be drawn around
        cosines, sines = (blur(part, 6) for part in self.edges)
        field = Field(cosines + level * math.cos(2 * self.tilt), sines + level * math.sin(2 * self.tilt))
        price = LIFT_PRICE * self.clock.stop_cells / self.role.detail
        hatching = Hatching(field, price, reach=3, stiffness=16)
        return hatching.draw(np.where(self.formed, wanted, -0.1), drawn * self.formed, 1, self.clock, seconds)

    def _afford(self, ink: float) -> None:
        """Bring the drawing to about so much ink: by what is far from the face first, and by clothes most."""
        far = self.wanted.clip(0) * (1 - self.near_face) * (1 - 0.6 * self.hair.area)
        excess = float(self.wanted.clip(0).sum()) - ink
        if excess < 0:
            far *= ~self.hair.area
        self.wanted -= far * np.float32(np.clip(excess / max(float(far.sum()), 1), -FAR_FADE, FAR_FADE))
        depth = min(ink / max(float(self.wanted.clip(0).sum()), 1), 1)
        self.wanted *= depth
        self.face = self.face._replace(tone=depth * self.face.tone)

    def _ruled(self, target: Grid, drawn: Grid, seconds: float) -> list[Points]:
        """Ruled again and again, to make up for what the face still lacks and to fit the time."""
        price_factor = 1.0
        for number in range(2 * CORRECTIONS + 1):
            lines = self._ruling(target, price_factor)
            room = seconds / max(self.clock.seconds(self._joined(lines)), 1e-9)
            if room >= 1 and number >= CORRECTIONS:
                break
            if number < CORRECTIONS:
                cover = 1 - (1 - drawn) * (1 - self._cover(lines))
                target = target + CORRECTION * self.face.need(cover)
            if room < 1:
                target = target * (0.97 * max(room, 0)) ** (1 - 0.7 * self.near_face)
                price_factor /= max(room, 0.5)
        return lines

    def _ruling(self, target: Grid, price_factor: float) -> list[Points]:
        # Broad shadows stay open: features must show in them, and hair must be darker.
        cover = target - 0.4 * (blur(target, self.width / 15) - 0.35).clip(0)
        price = price_factor * RULING_PRICE * min(self.width / FULL_WIDTH, 1) / self.role.detail
        return engrave(cover, self.ground, self.smooth, self.relief, self.slant, price)

    def _joined(self, lines: list[Points]) -> list[Points]:
        """Neighbours are bridged only where it is dark enough to hide that, above all in the face."""
        dark = blur(self.wanted, 1) - 0.25 * self.near_face
        lines = join(lines, 1.3 * PEN, lambda _, gaps: gaps >= 0)
        return join(lines, 2 * PITCH, lambda middles, _: at(dark, middles) > 0.3)

    def _cover(self, lines: list[Points]) -> Grid:
        return cover_of(lines, self.tone.shape)
