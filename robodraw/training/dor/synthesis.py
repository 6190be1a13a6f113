"""Strokes that we make ourselves, where the public data is thin: Latin letters and Chinese characters."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from robodraw.core.drawing import Points
from robodraw.sources.text.forms import Form, curve, forms

Strokes = list[Points]


def _pick(choices: Sequence[Form], rng: Generator) -> Form:
    weights = np.array([float(form.tag) for form in choices])
    return choices[rng.choice(len(choices), p=weights / weights.sum())]


def letter(rng: Generator) -> Strokes:
    small = rng.random() < 0.5
    form = _pick([form for form in forms("latin.txt") if form.character.islower() == small], rng)
    strokes = form.vary(rng, rng.uniform(0.15, 0.65 if small else 0.9))
    first = strokes[0]
    if small and len(first) > 1 and rng.random() < 0.1:  # a lead-in from the letter before
        lead = first[0] + [[-rng.uniform(2, 6), rng.uniform(2, 8)], [-1, 2], [0, 0]]
        strokes[0] = np.vstack([curve(lead, np.zeros(3, bool)), first])
    lean, width = rng.normal(0.08, 0.15), rng.lognormal(0, 0.2)
    return [stroke @ [[width, 0], [-lean, 1]] for stroke in strokes]


def word(rng: Generator) -> Strokes:
    """Two to five letters, joined up or touching. Dots and bars may wait until the end."""
    small = [form for form in forms("latin.txt") if form.character.islower()]
    joining, patient = rng.choice([0.3, 0.9, 1.0]), rng.random() < 0.6
    strokes: Strokes = []
    waiting: Strokes = []
    right, open_end = 0.0, False
    for place in range(rng.integers(2, 6)):
        form = _pick(forms("latin.txt") if place == 0 and rng.random() < 0.2 else small, rng)
        parts = form.vary(rng, 0.4)
        join = open_end and len(parts[0]) > 1 and rng.random() < joining
        left = np.concatenate(parts)[:, 0].min()
        shift = right - left + (rng.uniform(0.5, 4) if join else rng.uniform(-1, 1.5))
        parts = [part + np.array([shift, rng.normal(0, 0.3)]) for part in parts]
        right = np.concatenate(parts)[:, 0].max()
        if patient and form.character in "ijt" and len(parts) > 1 and np.ptp(parts[0][:, 1]) > 5:
            waiting.append(parts.pop())
        if join:
            end, start = strokes[-1][-1], parts[0][0]
            link = np.array([end, (end + start) / 2 + [0.5, rng.uniform(-0.5, 2)], start])
            strokes[-1] = np.vstack([strokes[-1], curve(link, np.zeros(3, bool)), parts.pop(0)])
        strokes += parts
        open_end = len(strokes[-1]) > 1 and strokes[-1][-1, 1] > 7
    lean = rng.normal(0.15, 0.2)
    return [stroke @ [[1, 0], [-lean, 1]] for stroke in strokes + waiting]


def _box(strokes: Strokes) -> Points:
    points = np.concatenate(strokes)
    return np.array([points.min(axis=0), points.max(axis=0)])


def _placed(strokes: Strokes, box: Points) -> Strokes:
    low, high = _box(strokes)
    return [(stroke - low) / np.maximum(high - low, 1e-6) * (box[1] - box[0]) + box[0] for stroke in strokes]


def mainland_order(strokes: Strokes) -> Strokes:
    """Turn Japanese stroke order into mainland China's, where the two differ by rule."""
    low, high = _box(strokes)
    order = [(stroke - low) / max((high - low).max(), 1e-6) for stroke in strokes]
    for index in reversed(range(len(order) - 1)):
        stroke, after = order[index], index + 1
        if _runs_along(stroke, 1):  # 田, 王, 隹: an upright waits for the bars that it crosses
            while after < len(order) and _meeting(stroke, order[after]) == "crosses":
                after += 1
            following = order[after : after + 2]
            if following and _runs_along(following[0], 1):  # 曲 has two
                following.pop(0)
            if following and _meeting(stroke, following[0]) == "closes":
                order.insert(after - 1, order.pop(index))
        elif (  # 右, 有: the bar comes before the sweep, but not in 女
            (stroke[-1] - stroke[0]) @ [-1, 0] > 0.1
            and _meeting(stroke, order[after]) == "crosses"
            and not (index and _meeting(order[index - 1], order[after]))
        ):
            order.insert(after, order.pop(index))
    return order


def _runs_along(stroke: Points, axis: int) -> bool:
    chord, extent = stroke[-1] - stroke[0], np.ptp(stroke, axis=0)
    return bool(chord[axis] > 0.05 and extent[1 - axis] < (0.15 if axis else 0.35) * chord[axis])


def _meeting(stroke: Points, bar: Points) -> str | None:
    """Whether a level bar "crosses" a falling stroke, or "closes" it at its foot."""
    if not _runs_along(bar, 0):
        return None
    level = np.interp(stroke[:, 0].mean(), *bar.T)
    x = np.interp(level, stroke[:, 1], stroke[:, 0])
    if not bar[0, 0] + 0.03 < x < bar[-1, 0] - 0.03 or level < stroke[0, 1] + 0.04:
        return None
    return "crosses" if level < stroke[-1, 1] - 0.05 else "closes" if level < stroke[-1, 1] + 0.05 else None


class Characters:
    """New characters from the halves of known ones, and from the simplified forms."""

    def __init__(self, known: Sequence[Strokes]) -> None:
        self.known = [mainland_order(strokes) for strokes in known]
        self.halves: dict[int, list[tuple[Strokes, Strokes]]] = defaultdict(
            list
        )  # by the axis that parts them
        for strokes in self.known:
            boxes = np.array([_box([stroke]) for stroke in strokes])
            for axis, cut in ((axis, cut) for axis in (0, 1) for cut in range(2, len(strokes) - 1)):
                first, second = boxes[:cut, :, axis], boxes[cut:, :, axis]
                if first.max() < second.min() + 0.06 and min(np.ptp(first), np.ptp(second)) > 0.2:
                    self.halves[axis].append((strokes[:cut], strokes[cut:]))
                    break

    def make(self, rng: Generator) -> Strokes:
        lot = rng.random()
        axis = int(rng.random() < 0.3)
        if lot < 0.3 or not self.halves[axis]:
            return self.known[int(rng.integers(len(self.known)))]
        if lot < 0.33:
            return self._simplified("W", rng)
        pairs = self.halves[axis]
        (first, second), (_, other) = (pairs[index] for index in rng.integers(len(pairs), size=2))
        if lot < 0.43:  # a half by itself makes one of the short characters, which are few
            return _placed(other, np.array([[0, 0], [rng.uniform(0.75, 1.1), 1]]))
        if rng.random() < 0.25:
            first = _placed(self._simplified("LT"[axis], rng), _box(first))
        if rng.random() < 0.2:
            other = self._simplified("W", rng)
        return [*first, *_placed(other, _box(second))]

    def _simplified(self, tag: str, rng: Generator) -> Strokes:
        choices = [form for form in forms("simplified.txt") if form.tag == tag]
        return choices[rng.integers(len(choices))].vary(rng, 0.3)
