from dataclasses import asdict, replace

import numpy as np
import pytest
import torch
from torch.distributions import MultivariateNormal

from robodraw.core.render import render
from robodraw.graph import extract
from robodraw.planners.parts.components import find_lines, make_part
from robodraw.planners.visuomotor.canvas import Canvas
from robodraw.planners.visuomotor.mixture import Mixture
from robodraw.planners.visuomotor.model import LineRNN
from robodraw.planners.visuomotor.observations import CLOSE_UP, InkedOutline
from robodraw.planners.visuomotor.presets import PAPER, build
from robodraw.planners.visuomotor.regression import Gated, RegressionSearch, gated_error, regress, unroll
from robodraw.training.visuomotor import lines
from robodraw.training.visuomotor.examples import make_example
from robodraw.training.visuomotor.sequences import recall

STROKES = [np.array([[0.0, 0], [50, 10], [60, 80]]), np.array([[10.0, 60], [90, 20]]), np.array([[5.0, 90]])]


@pytest.fixture
def network():
    torch.manual_seed(0)
    return LineRNN(replace(PAPER.line, hidden=16, initial=3)).requires_grad_(False)


def test_the_mixtures_likelihood_is_that_of_its_samples():
    torch.manual_seed(0)
    mixture = Mixture.of(torch.tensor([0.0, 1, -2, 0.5, 1.5, 0.8]).expand(20_000, -1))
    points = mixture.sample(1.0)
    fitted = MultivariateNormal(points.mean(0), points.T.cov())
    assert abs(mixture.negative_log_likelihood(points).mean() + fitted.log_prob(points).mean()) < 0.01
    assert mixture.likeliest()[0].tolist() == [1, -2]


def test_the_gates_are_those_of_the_papers_example():
    gated = Gated.towards(torch.ones(1, 4, 4), torch.ones(2, 1, 4, 4), steps=7)
    assert gated.inputs == [1, 1, 1, 0, 0, 0, 0] and gated.outputs == [0, 1, 1, 0, 0, 0, 1]


def test_an_image_is_seen_only_through_an_open_gate(network):
    gated = Gated.towards(torch.ones(1, 16, 16), torch.zeros(1, 1, 16, 16), steps=5)

    def last_state(changed):
        images = gated.images.clone()
        images[:, changed] = 0.5
        return unroll(network, torch.zeros(1, 3), gated._replace(images=images)).hidden[0, -1]

    assert not torch.equal(last_state(1), last_state([]))
    assert torch.equal(last_state([2, 3, 4]), last_state([]))


def test_a_faint_line_stays_on_the_predicted_canvas(network):
    gated = Gated.towards(torch.ones(1, 16, 16), 0.3 * torch.eye(16)[None, None], steps=20)
    last = unroll(network, torch.zeros(1, 3), gated).images[0, -1, 0].sigmoid()
    assert (last.diagonal() > 0.3).all() and last.median() < 0.3


def test_the_papers_weights_of_version_1_keep_their_learned_bridge():
    stored = asdict(PAPER)
    for network in ("line", "picture"):
        del stored[network]["keeps_ink"]
    model = build(stored)
    assert {"line.image_bridge.weight", "picture.image_bridge.bias"} <= set(model.state_dict())
    assert recall(model.line, torch.zeros(1, 16), 2).images.isfinite().all()


def test_regression_lowers_the_gated_error(network):
    generator = torch.Generator().manual_seed(0)
    gated = Gated.towards(torch.eye(16)[None], torch.zeros(0, 1, 16, 16), steps=3)
    candidates = torch.randn(1, 6, 3, generator=generator)
    found = regress(
        lambda values: gated_error(network, gated, values), candidates, RegressionSearch(1, 10), generator
    )
    assert gated_error(network, gated, found)[0, 0] < gated_error(network, gated, candidates).min()


def test_reseeding_alone_closes_in_on_each_tasks_best():
    generator, goals = torch.Generator().manual_seed(0), torch.tensor([[[5.0, 5]], [[-4, 1]]])
    candidates = torch.randn(2, 50, 2, generator=generator)
    found = regress(lambda values: (values - goals).norm(dim=2), candidates, RegressionSearch(12), generator)
    assert (found[:, :1] - goals).norm(dim=2).max() < 0.2


def test_a_close_up_read_backwards_is_that_of_the_reverse_move():
    ink = render([stroke + 20 for stroke in STROKES[:2]], (128, 128), 3)
    outline = make_part(find_lines(extract(ink), ink)).outline
    forwards, backwards = (
        InkedOutline.of(replace(outline, points=outline.points[:, ::way]), ink.darkness, 3).close_ups
        for way in (1, -1)
    )
    np.testing.assert_allclose(forwards[:, ::-1].astype(int), backwards, atol=1)
    assert forwards[:, CLOSE_UP // 2].min() > 200 > forwards.mean()


@pytest.mark.parametrize("seed", range(8))
def test_the_planner_sees_what_training_saw(seed):
    example = make_example(STROKES[:1], np.random.default_rng(seed))
    row = int(np.argmax(example.moves.lifting)) // 2 + 1
    trained = lines.windows(lines.batch_of([example], [np.array([row])]), 20)[0]
    canvas, path = (
        Canvas(example.target, 20, torch.device("cpu")),
        torch.tensor(example.moves.pen[1 : row + 1]).float(),
    )
    for end, move in zip(path[:, None], path.diff(dim=0, prepend=path[:1])[:, None], strict=True):
        seen = canvas.draw(end, move, canvas.sample(end[None])[1][0], torch.tensor([True]))[0][0]
    np.testing.assert_allclose(seen[:2], trained[:2], atol=2e-3)
    assert (seen[2] - trained[2]).abs().sum() < 0.25 * trained[2].sum()  # wide lines are inked in slices
