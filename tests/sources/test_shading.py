import numpy as np
import pytest
import skimage.data
from scipy.ndimage import gaussian_filter

import robodraw
from robodraw.core.context import Context
from robodraw.core.drawing import MoveCosts
from robodraw.core.options import PlanOptions
from robodraw.core.render import render
from robodraw.machine.motion.timing import estimate_seconds
from robodraw.machine.profile import REFERENCE, load_profile
from robodraw.pipeline import plan_source
from robodraw.sources.shading import shade
from robodraw.sources.shading.grid import Field
from robodraw.sources.shading.hair import Hair
from robodraw.sources.shading.strokes import Clock, join

PEN = 2.0
COSTS = MoveCosts(200, 400, 3200, 0.04, 0.3)  # the reference machine, at 4 px a millimetre


def shaded(tone, style="sketch", **options):
    options = PlanOptions.parse(style=style, **options)
    return shade(tone.astype(np.float32), Context(PEN, (0, 0), COSTS, options=options))


def ink(drawing):
    return render(drawing.strokes, drawing.size, PEN).darkness


@pytest.fixture(scope="module")
def ball():
    """A lit ball before a wall that darkens to the right."""
    y, x = np.indices((240, 320))
    lit = np.hypot(x - 130, y - 90) / 130
    return np.where(np.hypot(x - 160, y - 120) < 80, lit, 0.15 + 0.6 * x / 320)


@pytest.mark.parametrize("style", ["sketch", "flow"])
def test_the_ink_has_the_tones_of_the_picture_and_stays_in_its_frame(ball, style):
    drawing = shaded(ball, style)
    seen = [gaussian_filter(picture, 2 * PEN).ravel() for picture in (ink(drawing), ball)]
    assert np.corrcoef(seen)[0, 1] > 0.93
    assert (drawing.bounds[0] >= -0.5).all() and (drawing.bounds[1] <= (319.5, 239.5)).all()


def test_flow_lifts_the_pen_far_less_than_sketch(ball):
    assert len(shaded(ball, "flow").strokes) < 0.6 * len(shaded(ball, "sketch").strokes)


def test_more_detail_is_more_lines(ball):
    counts = [len(shaded(ball, detail=detail).strokes) for detail in (0.25, 1, 4)]
    assert counts[0] < counts[1] < counts[2]


@pytest.mark.parametrize("minutes", [1, 2.5])
def test_the_machine_finishes_within_the_minutes_and_uses_most_of_them(ball, minutes):
    profile = load_profile(REFERENCE)
    options = PlanOptions.parse(style="sketch", minutes=minutes, width="100mm")
    plan = plan_source(np.uint8(255 * (1 - ball.clip(0, 1))), profile, options)
    assert 0.7 < estimate_seconds(plan.program, profile) / 60 / minutes <= 1


def test_the_seed_fixes_the_lines(ball):
    first, again, other = (ink(shaded(ball[::2, ::2], seed=seed)) for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


def test_a_face_keeps_its_eyes_nose_and_mouth_and_clear_cheeks():
    portrait = skimage.data.astronaut()[:256, 100:356]
    drawing = robodraw.trace(portrait, style="sketch", width="95mm")
    inked = render(drawing.strokes, (256, 256), 1.35).darkness

    def around(x, y, reach):
        return inked[y - reach : y + reach + 1, x - reach : x + reach + 1].mean()

    eyes, nose, mouth = [around(103, 101, 3), around(146, 104, 3)], around(124, 130, 5), around(123, 143, 5)
    assert min(eyes) > 0.4
    assert min(nose, mouth) > 0.08
    assert max(around(96, 122, 4), around(124, 90, 3)) < 0.1  # a cheek and the brow


def test_white_takes_no_ink_and_a_faint_tone_stays_faint():
    assert shaded(np.zeros((80, 80))).strokes == []
    assert 0.15 < ink(shaded(np.full((80, 80), 0.25))).mean() < 0.4


@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (300, 3)])
@pytest.mark.parametrize("minutes", [None, 1e-4])
def test_degenerate_pictures_give_finite_strokes(shape, minutes):
    drawing = shaded(np.random.default_rng(0).random(shape), minutes=minutes)
    assert drawing.size == shape[::-1]
    assert all(np.isfinite(stroke).all() and len(stroke) for stroke in drawing.strokes)


def hair_of(sigmas):
    """A round mass of hair, whose grain is blurred by so much down and across."""
    grain = gaussian_filter(np.random.default_rng(0).normal(size=(200, 200)), sigmas)
    tone, area = np.float32(0.7 + 0.1 * grain / grain.std()), np.hypot(*(np.indices((200, 200)) - 100)) < 80
    return Hair(area, tone, Field.along_edges(tone, 1.2), 0, Clock(COSTS, 0.75))


def test_straight_hair_is_drawn_along_its_flow():
    hair = hair_of((20, 1.5))
    assert not hair.is_curly(200)
    lines = hair.strands(hair.tone * hair.area, 0 * hair.tone, 1, 1, 60)
    across, down = np.abs(np.concatenate([np.diff(line, axis=0) for line in lines])).sum(axis=0)
    assert down > 3 * across


def test_curly_hair_is_filled_with_loops_in_the_time_given():
    hair = hair_of((1.5, 1.5))
    assert hair.is_curly(200)
    lines = hair.curls(hair.tone, 90)
    assert 60 < hair.clock.seconds(lines) <= 90
    cover = gaussian_filter(render(lines, (200, 200), 1.5).darkness, 8)
    assert cover[hair.depth > 15].min() > 0.2
    assert np.hypot(*(np.concatenate(lines) - 100).T).max() < 90


def test_parallel_lines_join_into_one_zigzag():
    rows = [np.array([[0.0, y], [50, y]]) for y in (0, 2, 4, 6)]
    (zigzag,) = join(rows, 3, lambda middles, gaps: gaps > 0)
    assert np.hypot(*np.diff(zigzag, axis=0).T).tolist() == [50, 2, 50, 2, 50, 2, 50]
