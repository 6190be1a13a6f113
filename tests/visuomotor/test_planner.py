import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from scipy.spatial import KDTree

from robodraw.core.context import Context
from robodraw.core.drawing import MoveCosts, pack, resample, stroke_lengths
from robodraw.core.errors import RobodrawError
from robodraw.core.ink import Ink
from robodraw.core.networks import read_weights, save_weights, shipped
from robodraw.core.options import PlanOptions
from robodraw.core.render import render
from robodraw.planners.visuomotor import plan
from robodraw.planners.visuomotor.model import KIND, Model
from robodraw.planners.visuomotor.planner import copy
from robodraw.planners.visuomotor.presets import PAPER, build
from robodraw.training.order.scores import compare
from robodraw.training.visuomotor.sequences import f1

TURN = np.linspace(0, 2 * np.pi, 90)
CIRCLE = 64 + 45 * np.c_[np.cos(TURN), np.sin(TURN)]
BAR, POST = np.array([[20.0, 30], [108, 30]]), np.array([[64.0, 30], [64, 110]])
UNTRAINED = Path(__file__).with_name("untrained-v1.safetensors")


def ink(strokes, width=2.5, size=(128, 128)):
    return render(strokes, size, width)


def strokes_for(target, drawn=None, **options):
    context = Context(1.0, (0, 0), MoveCosts(50, 100, 800, 0.01, 0.3), options=PlanOptions.parse(**options))
    drawing = plan(target, drawn, context)
    assert drawing.size == target.size
    return drawing.strokes


def gap(point, strokes):
    return KDTree(pack([resample(stroke, 0.2) for stroke in strokes])[0]).query(point)[0]


@pytest.mark.parametrize("width", [1.2, 2.5, 6, 14])
@pytest.mark.parametrize("effort", [0, 1, 3])
def test_a_circle_of_any_width_is_one_stroke_along_its_middle(width, effort):
    strokes, last_pass = copy(ink([CIRCLE], width), None, PlanOptions.parse(effort=effort))
    assert len(strokes) == 1 and last_pass == 0
    assert f1(strokes, [CIRCLE], 1.5) > 0.98


@pytest.mark.parametrize("seed", range(6))
def test_random_polylines_are_copied_by_the_networks(seed):
    rng = np.random.default_rng(seed)
    truth = [rng.uniform(8, 150, (rng.integers(2, 5), 2)) for _ in range(4)]
    strokes, last_pass = copy(ink(truth, size=(160, 160)), None, PlanOptions())
    assert f1(strokes, truth, 1.5) > 0.97 and last_pass < 0.02
    assert stroke_lengths(strokes).sum() < 1.1 * stroke_lengths(truth).sum()


def test_the_dot_of_an_i_is_drawn():
    stem, dot = np.array([[64.0, 50], [64, 100]]), np.array([[64.0, 35]])
    strokes = strokes_for(ink([stem, dot], 5))
    assert len(strokes) == 2 and gap(dot[0], strokes) < 1.5


@pytest.mark.parametrize("width", [2.5, 12])
def test_lines_that_meet_in_the_picture_meet_on_paper(width):
    first, second = strokes_for(ink([BAR, POST], width))
    assert (
        min(*(gap(end, [first]) for end in second[[0, -1]]), *(gap(end, [second]) for end in first[[0, -1]]))
        < 1
    )


def test_a_line_across_a_large_picture_is_one_stroke():
    x = np.linspace(10, 890, 300)
    wave = np.c_[x, 256 + 30 * np.sin(x / 40)]
    strokes = strokes_for(ink([wave], size=(900, 300)))
    assert len(strokes) == 1 and f1(strokes, [wave], 1.5) > 0.99


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (3, 2), (300, 300)])
def test_a_solid_picture_of_any_size_ends_inside_its_frame(shape):
    points = np.concatenate(strokes_for(Ink(np.ones(shape, np.float32))))
    assert (points >= -0.5).all() and (points <= np.array(shape[::-1]) - 0.5).all()


def test_dense_hatching_is_drawn_by_the_networks():
    hatching = [np.array([[x, 0.0], [x, 255]]) for x in range(2, 256, 4)]
    strokes, last_pass = copy(ink(hatching, 1.5, (256, 256)), None, PlanOptions())
    assert f1(strokes, hatching, 1.0) > 0.98 and last_pass < 0.02


def test_noise_ends():
    noise = np.random.default_rng(0).integers(2, size=(64, 64)).astype(np.float32)
    assert np.isfinite(np.concatenate(strokes_for(Ink(noise)))).all()


def test_a_blank_or_finished_picture_needs_nothing():
    assert strokes_for(ink([])) == []
    assert strokes_for(ink([]), drawn=ink([CIRCLE])) == []


@pytest.mark.parametrize("width", [2.5, 10])
def test_continuing_draws_the_rest_and_meets_the_persons_line(width):
    theirs, stray = BAR - [0, 1.5], np.array([[55.0, 70], [72, 74]]) + 4 * (width - 2.5)
    strokes = strokes_for(ink([POST + np.array([[0, width / 2], [0, 0]])], width), drawn=ink([theirs, stray]))
    assert len(strokes) == 1 and f1(strokes, [POST], 2) > 0.95
    assert min(gap(end, [theirs]) for end in strokes[0][[0, -1]]) < 1.5


def weights_without(network, folder):
    model = read_weights(shipped(KIND), KIND, build)
    for weight in getattr(model, network).parameters():
        weight.data.zero_()
    save_weights(folder / "zeroed.safetensors", KIND, model, model.config)
    return folder / "zeroed.safetensors"


FACE = [
    np.array([64.0, 64]) + 52 * np.c_[-np.sin(TURN), -np.cos(TURN)],
    np.array([[46.0, 40], [46, 58]]),
    np.array([[82.0, 40], [82, 58]]),
    np.array([[40.0, 80], [52, 92], [76, 92], [88, 80]]),
]


def test_picrnn_draws_a_face_as_people_do(tmp_path):
    strokes = strokes_for(ink(FACE))
    assert len(strokes) == len(FACE)
    assert all(f1([ours], [theirs], 2) > 0.9 for ours, theirs in zip(strokes, FACE, strict=True))
    assert compare(strokes[1:], FACE[1:])[0] == 1
    assert compare(strokes_for(ink(FACE), weights=weights_without("picture", tmp_path)), FACE)[1] > 20


def test_picrnn_goes_on_from_what_is_on_the_canvas():
    assert compare(strokes_for(ink(FACE[2:]), drawn=ink(FACE[:2])), FACE[2:])[0] == 1


@pytest.mark.parametrize("retrace", [None, False])
def test_a_picrnn_that_would_retrace_for_ever_draws_it_all_and_once_if_told(retrace, tmp_path):
    model = read_weights(shipped(KIND), KIND, build)
    model.picture.retrace.bias.data.fill_(100)
    save_weights(tmp_path / "eager.safetensors", KIND, model, model.config)
    strokes = strokes_for(ink(FACE), weights=tmp_path / "eager.safetensors", retrace=retrace)
    assert f1(strokes, FACE, 1.5) > 0.98
    assert (stroke_lengths(strokes).sum() < 1.02 * stroke_lengths(FACE).sum()) == (retrace is False)


def test_without_linernn_the_last_pass_is_seen_to_do_the_work(tmp_path):
    assert copy(ink(FACE), None, PlanOptions.parse(weights=weights_without("line", tmp_path))).last_pass > 0.8


def test_a_large_picture_goes_object_by_object_with_the_main_one_first():
    def grid(left, count):
        ticks = np.arange(count) * 30.0
        ends = np.array([0, ticks[-1]])
        return [
            line + np.array([left, 20])
            for at in ticks
            for line in (np.c_[[at, at], ends], np.c_[ends, [at, at]])
        ]

    strokes = strokes_for(ink(grid(20, 5) + grid(230, 8), size=(470, 260)))
    on_the_left = [bool(stroke[0, 0] < 200) for stroke in strokes]
    assert on_the_left == sorted(on_the_left) and 0 < sum(on_the_left) < len(strokes)


def test_version_1_weights_keep_every_number():
    loaded = read_weights(UNTRAINED, KIND, build).state_dict()
    for name, stored in load_file(UNTRAINED).items():
        assert torch.equal(loaded[name][tuple(map(slice, stored.shape))], stored.float())


def test_a_picture_has_one_plan():
    first, second = (strokes_for(ink([CIRCLE, BAR, POST]), effort=2) for _ in range(2))
    np.testing.assert_array_equal(np.concatenate(first), np.concatenate(second))


def test_version_1_weights_open_and_what_bad_networks_miss_is_reported(caplog):
    strokes = strokes_for(ink([BAR]), weights=UNTRAINED)
    assert f1(strokes, [BAR], 2) > 0.9
    assert [record.levelno for record in caplog.records if "last pass" in record.message] == [logging.WARNING]


def test_weights_of_the_papers_preset_are_refused(tmp_path):
    config = replace(PAPER, line=replace(PAPER.line, sequences=2))
    save_weights(tmp_path / "paper.safetensors", KIND, Model(config), config)
    with pytest.raises(RobodrawError, match="--preset general"):
        strokes_for(ink([BAR]), weights=tmp_path / "paper.safetensors")


@pytest.mark.cuda
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")
def test_a_gpu_draws_what_the_cpu_draws():
    cpu, gpu = (strokes_for(ink([CIRCLE, BAR, POST]), device=device) for device in ("cpu", "cuda"))
    assert f1(gpu, cpu, 1.0) > 0.99
