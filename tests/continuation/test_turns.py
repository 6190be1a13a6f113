from dataclasses import replace

import numpy as np
import pytest

from robodraw.core.ink import Ink
from robodraw.core.options import PlanOptions
from robodraw.core.render import render
from robodraw.layout import lay_out
from robodraw.partners.sketchbook import SketchbookPartner
from robodraw.partners.target import TargetPartner
from robodraw.pipeline import reference_profile
from tests.continuation.doodles import cloud, gaps, line, picture, points, ring

SIZE = (840, 600)
HULL = line(250, 400, 590, 400, 530, 480, 310, 480, 250, 400)
BOAT = [
    HULL,
    line(420, 400, 420, 130),
    line(420, 140, 560, 370, 420, 370),
    *(ring(x, 440, 12) for x in (360, 420, 480)),
]


class Game:
    def __init__(self, kind):
        layout = lay_out(picture(BOAT, SIZE), reference_profile(), PlanOptions(method="fast", style="lines"))
        placement, room = layout.picture_placement, np.pad(np.ones((560, 800), bool), 20)
        if kind == "target":
            self.partner = TargetPartner(layout, placement, room)
        else:
            self.partner = SketchbookPartner(layout.context(placement), room, "sailboat")
        self.theirs, self.ours = [], []

    def seen(self):
        return render(self.theirs + self.ours, SIZE, 2.0)

    def turn(self, lines, count=None):
        self.theirs += lines
        answer = self.partner.respond(self.seen())
        part = replace(answer, strokes=answer.strokes[:count], pens=answer.pens[:count])
        self.partner.drew(part)
        self.ours += part.strokes
        return answer


@pytest.fixture(params=["target", "sketchbook"])
def game(request):
    return Game(request.param)


def test_an_answer_is_carried_on_when_they_pass(game):
    whole = game.turn([HULL], 1)
    assert game.partner.guesses(game.seen()) == []
    rest = game.turn([])
    assert [stroke.tolist() for stroke in rest.strokes] == [stroke.tolist() for stroke in whole.strokes[1:]]
    assert game.turn([]).strokes == []


def test_asking_twice_changes_nothing(game):
    game.theirs = [HULL]
    first, second = (game.partner.respond(game.seen()) for _ in range(2))
    assert np.array_equal(points(first.strokes), points(second.strokes))


def test_two_new_things_are_finished_and_so_is_the_boat(game):
    boat = game.turn([HULL], 1)
    sky, fish = cloud(150, 130, 75), [ring(730, 520, 55, 28), line(676, 520, 640, 492, 640, 548, 676, 520)]
    game.theirs += [sky, *fish]
    assert game.partner.guesses(game.seen())[0] == "cloud"
    answer = game.turn([])
    assert answer.subject == "cloud"
    assert gaps(boat.strokes, game.ours).max() < 2
    assert gaps([line(150, 130)], answer.strokes).min() < 30
    assert gaps([line(745, 518)], answer.strokes).min() < 25
    assert np.mean(gaps(answer.strokes, game.theirs) < 2) < 0.05


def test_a_line_of_ours_that_they_draw_first_is_left_to_them():
    game = Game("target")
    answer = game.turn([HULL], 0)
    porthole = ring(367, 436, 14)
    rest = game.turn([porthole])
    assert gaps(rest.strokes, [porthole]).min() > 15
    assert rest.ink_length == pytest.approx(answer.ink_length - 2 * np.pi * 12, abs=15)


def test_nothing_is_drawn_where_the_sheet_is_hidden(game):
    known = np.ones(SIZE[::-1], bool)
    known[:300] = False
    seen = Ink(render([HULL], SIZE, 2.0).darkness, known)
    assert game.partner.needs_hidden(seen)
    assert points(game.partner.respond(seen).strokes)[:, 1].min() > 298
