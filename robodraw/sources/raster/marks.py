"""What made each mark: a round pen, or type and the like, which has corners.

Marks of one width are judged together, so that the o of a bold word goes with its other letters. Nothing
here depends on how large the picture is on paper.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from robodraw.core.ink import Darkness, Mask
from robodraw.vision import filters
from robodraw.vision.filters import Blobs, Regions

Figures = NDArray[np.float64]  # one for each mark

DAB = 2.4  # of its own widths across, at most; a cramped letter is round too, but thin within
ALIKE = 1.35  # the ratio within which two widths are judged together
MEASURING_ERROR = 2  # px, one at each edge; it keeps thin marks from being judged apart
WOBBLE = 0.2  # of its width, and a pixel, by which a pen's line varies
EVEN_SHARE = 0.75  # of a pen's lines that keep within that; a brush's have about 0.6
SHORTEST_LINES = 20  # widths that a pen's marks add up to; one fat ring or bar is a shape
SLENDER = 12  # widths across, from which a mark is allowed a line's two square ends
END_CORNERS = 4  # that those two ends have
FAIR_SHARE = 0.25  # of the length of some marks: what so much has is no accident
LETTER_SIZE = 15  # times its widest stroke: the most that a letter is across
LETTER_GAP = 0.3  # of its height, on each side of a letter, within which the next one begins
CORNER_CHORD = 0.35  # widths; between two such chords a round end turns by 40 degrees
CORNER_TURNS = np.radians((55, 130))  # a sharper turn is the tapered end of a brush stroke
CORNERS_A_WIDTH = 0.18  # along their length: type has about 0.3, a code 0.7, a diagram under 0.1
PIXEL_CORNERS = 1.5  # over the width in pixels: as many as the steps of a thin line may seem to have
THINNEST_SHAPE = 3.8  # px; below this, corners cannot be seen
CLEAR_CORNER = 12  # px of width to which marks are enlarged to look for corners
MOST_ENLARGED = 16e6  # px, for the sake of memory


@dataclass(frozen=True)
class Marks:
    darkness: Darkness
    blobs: Blobs
    middles: Regions  # the same marks, along their middles alone
    widths: Figures  # the median along the mark
    stems: Figures  # the upper quartile, which letters of thick and thin strokes have in common
    widest: Figures
    lengths: Figures
    evenness: Figures  # the share of the length that has about that width

    @classmethod
    def of(cls, darkness: Darkness, depths: Darkness) -> "Marks":
        blobs = Blobs.of(depths > 0)
        middles = filters.middles(depths)
        owners, along = blobs.labels[middles], filters.line_widths(depths)
        counts = np.bincount(owners, minlength=len(blobs.areas))
        ordered, ends = along[np.lexsort((along, owners))].astype(float), np.cumsum(counts)
        widths, stems, widest = (ordered[ends - 1 - above] for above in (counts // 2, counts // 4, 0))
        # A disc's middle is one point, which the steps around its edge would outvote.
        dabs = widest > blobs.extents / DAB
        widths, stems = np.where(dabs & blobs.round, widest, (widths, stems))
        even = np.abs(along - widths[owners]) <= WOBBLE * widths[owners] + 1
        evenness = np.bincount(owners, even, len(counts)) / np.maximum(counts, 1)
        outlines = blobs.count(~filters.erode(np.pad(depths > 0, 1), filters.TOUCHING)[1:-1, 1:-1])
        lengths = np.minimum(blobs.areas / widths, outlines / 2)
        lengths[0] = 0
        return cls(
            darkness,
            blobs,
            Regions(blobs.labels * middles, counts),
            widths,
            stems,
            widest,
            lengths,
            evenness,
        )

    def nibs(self) -> Mask:
        """The marks that are lines of one even width."""
        length = self._pooled(self.lengths)
        even = self._pooled(self.lengths * self.evenness) > EVEN_SHARE * length
        return even & (length > SHORTEST_LINES * self.widths)

    def commonest(self, chosen: Mask) -> float:
        """The median width along the chosen marks; 0 if there are none."""
        if not (self.lengths * chosen).any():
            return 0
        return float(np.quantile(self.widths, 0.5, weights=self.lengths * chosen, method="inverted_cdf"))

    def shapes(self, narrowest: float, worth_filling: float, seen: Darkness | None) -> Mask:
        """The marks whose outline matters: those with many corners or, on paper, those `seen` as solid."""
        length = self._pooled(self.lengths)
        roomy = self._pooled(self.lengths * (self.widest > worth_filling)) > FAIR_SHARE * length
        roomy &= self.stems > max(narrowest - 1, THINNEST_SHAPE)
        roomy[0] = False
        if not roomy.any():
            return roomy
        ends = END_CORNERS * (self.blobs.extents > SLENDER * self.widths)
        corners = self._pooled(np.maximum(self._corners(roomy) - ends, 0))
        cornered = corners > np.maximum(CORNERS_A_WIDTH, PIXEL_CORNERS / self.widths) * length / self.widths
        if seen is None:
            return roomy & cornered
        # On paper a crayon's ragged edge has corners too, but not an even width.
        # Cramped writing has both, but the network does not take it for solid.
        solid = self._pooled(self.lengths * self.middles.means(seen)[:, 0])
        return roomy & (solid > length * np.where(cornered & self.nibs(), FAIR_SHARE, 0.5))

    def as_their_words(self, filled: Mask) -> Mask:
        """Small marks that stand side by side, as the letters of a word do, go with the most of them."""
        letters = self.blobs.extents < LETTER_SIZE * self.widest
        letters[0] = False
        if not (filled & letters).any():
            return filled
        spans = np.zeros(self.darkness.shape, np.uint8)
        for left, top, width, height in self.blobs.boxes[letters].tolist():
            gap = round(LETTER_GAP * height)
            spans[top : top + height, max(left - gap, 0) : left + width + gap] = 1
        x, y = np.rint(self.blobs.centres[letters]).astype(int).T
        words, areas = Blobs.of(spans.view(bool)).labels[y, x], self.blobs.areas[letters]

        def mean(figures: Figures | Mask) -> Figures:
            return np.asarray(
                np.bincount(words, areas * figures[letters])[words] / np.bincount(words, areas)[words]
            )

        alike = np.abs(np.log(self.widest[letters] / mean(self.widest))) < 2 * np.log(ALIKE)
        voted = filled.copy()
        voted[letters] = np.where(alike, mean(filled) > 0.5, filled[letters])
        return voted

    def with_their_like(self, filled: Mask) -> Mask:
        """Small marks of one size and width, such as two eyes, are all filled if half of them are."""
        from scipy.spatial import KDTree  # which digital art does without

        small = (self.blobs.extents < LETTER_SIZE * self.widest) & (self.lengths > 0)
        if not (filled & small).any():
            return filled
        looks = np.log(np.column_stack([self.blobs.extents + self.widest, self.widest + MEASURING_ERROR]))
        among, chosen = (
            KDTree(looks[some]).query_ball_point(looks, np.log(ALIKE), np.inf, return_length=True)
            for some in (small, small & filled)
        )
        return np.where(small, 2 * chosen >= among, filled)

    def _pooled(self, figures: Figures) -> Figures:
        """For each mark, the sum over all marks of about its width."""
        keys = self.stems + MEASURING_ERROR
        order = np.argsort(keys)
        sums = np.concatenate([[0], np.cumsum(figures[order])])
        first, last = np.searchsorted(keys[order], np.outer([1 / ALIKE, ALIKE], keys))
        return np.asarray(sums[last] - sums[first])

    def _corners(self, chosen: Mask) -> Figures:
        """How many outward corners of about a right angle each chosen mark has."""
        zoom = np.ceil(CLEAR_CORNER / self.commonest(chosen))
        zoom = max(min(zoom, np.sqrt(MOST_ENLARGED / self.darkness.size) // 1), 1)
        levels = (self.blobs.keep(self.darkness, chosen) * 255).astype(np.uint8)
        fine = filters.scaled(levels, zoom) >= filters.MID_GREY
        owners = filters.dilate(self.blobs.labels.astype(np.float32), filters.TOUCHING)
        corners = np.zeros(len(self.widths))
        for contour in cv2.findContours(fine.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
            x, y = (contour[0, 0] // zoom).astype(int)
            owner = self.blobs.labels[y, x] or int(owners[y, x])
            points = contour[:, 0] @ np.array([1, 1j])
            chord = max(round(CORNER_CHORD * self.widths[owner] * zoom), 2)
            turns = np.angle((points - np.roll(points, chord)) * (np.roll(points, -chord) - points).conj())
            sharp = turns > CORNER_TURNS[0]
            starts = np.flatnonzero(sharp & ~np.roll(sharp, 1))
            if len(starts):
                corners[owner] += np.count_nonzero(np.maximum.reduceat(turns, starts) < CORNER_TURNS[1])
        return corners
