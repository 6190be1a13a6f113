"""A machine whose host is cut off draws what it was sent, and a resume need not draw that again."""

import pytest

from robodraw.core.errors import RobodrawError
from robodraw.simulator.firmware import Fault, HostKilled
from tests.jobs.owner import Bench, Owner, unfinished


@pytest.mark.parametrize("kind", ["kill", "link"])
@pytest.mark.parametrize(("machine", "at"), [("grbl-servo", 900), ("marlin-servo", 2500)])
def test_nothing_is_drawn_twice_where_the_machine_kept_its_count(machine, at, kind):
    bench = Bench(machine, resets_on_open=False)
    for run in bench.plot, bench.resume:
        with pytest.raises((HostKilled, RobodrawError)):
            run(Owner(bench.sim), Fault(kind, at))
    bench.resume(Owner(bench.sim))
    paper = bench.compare()
    assert paper.right and paper.twice < 0.005


def test_the_place_of_a_machine_that_was_stopped_says_nothing_of_its_ink():
    bench = Bench(resets_on_open=False)
    with pytest.raises(RobodrawError, match="refused"):
        bench.plot(Owner(bench.sim), Fault("error", 900))
    assert unfinished()[0].followed_at is None
