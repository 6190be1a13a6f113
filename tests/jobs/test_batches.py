"""Many sheets on one connection and one journal."""

import random

import pytest

from robodraw.jobs.events import Progress
from robodraw.jobs.operator import Stopped
from robodraw.jobs.questions import NewSheet
from tests.jobs.owner import Bench, Nobody, Owner, unfinished
from tests.jobs.trials import interrupted_batch, take_sheet


@pytest.mark.parametrize("machine", ["grbl-servo", "grbl-z", "marlin-servo"])
def test_an_interrupted_batch_ends_with_every_sheet_drawn_once(machine):
    pile, stops = interrupted_batch(machine, random.Random(machine))
    assert stops and len(pile) == 3
    assert all(max(sheet.missing, sheet.stray) < 0.1 and sheet.twice < 0.04 * stops for sheet in pile), pile


def test_with_nobody_there_a_batch_stops_for_each_sheet():
    bench, pile, operator = Bench(), [], Nobody()
    with pytest.raises(Stopped, match="sheet 2 of 2"):
        bench.plot(operator, copies=2)
    last = [event for event in operator.events if isinstance(event, Progress)][-1]
    assert last.seconds_done == pytest.approx(last.seconds / 2, rel=0.01)
    take_sheet(bench, pile)
    bench.resume()
    assert pile[0].right and bench.compare().right and not unfinished()


def test_yes_does_not_take_a_sheet_to_be_changed_after_ctrl_c_at_the_question():
    class Leaver(Owner):
        def answer(self, question):
            if isinstance(question, NewSheet):
                raise KeyboardInterrupt
            return super().answer(question)

    bench = Bench()
    with pytest.raises(Stopped):
        bench.plot(Leaver(bench.sim), copies=2)
    with pytest.raises(Stopped, match="sheet 2 of 2"):
        bench.resume()
    assert bench.compare().right
