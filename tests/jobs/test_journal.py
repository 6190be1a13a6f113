import shutil
from pathlib import Path

import numpy as np
import pytest

from robodraw.core.drawing import Drawing, Pen
from robodraw.core.errors import RobodrawError
from robodraw.jobs.journal import Journal, job_folders, open_journal, unfinished
from tests.jobs.owner import PORT, RED, Bench, Owner


def started(source="job.svg"):
    bench = Bench(pens=[Pen(), Pen(), RED, RED])
    drawing = Drawing(bench.strokes, (100, 100), "mm", bench.program.pens)
    journal = Journal.new(bench.profile, PORT, source, drawing, bench.sheet)
    journal.advance(journal.add_batch(bench.program), 4.5)
    return bench, journal


def test_a_journal_gives_back_its_plan_its_profile_and_its_progress():
    bench, journal = started("caf\N{LATIN SMALL LETTER E WITH ACUTE} \udcff.svg")
    again = open_journal(journal.folder)  # with the first still open, as after kill -9
    journal.close()
    assert (again.progress(0), again.profile, again.record.sheet) == (4.5, bench.profile, bench.sheet)
    assert np.array_equal(again.program(0).xy, bench.program.xy)
    assert again.program(0).pens == again.drawing.pens == bench.program.pens
    assert np.array_equal(again.drawing.strokes[2], bench.strokes[2])


@pytest.mark.parametrize("torn", [b"0 9", b"0 9.2", b"\0\0\0\0\0\0"])
def test_a_line_torn_by_a_power_cut_is_ignored(torn):
    _, journal = started()
    journal.close()
    with (journal.folder / "progress.log").open("ab") as log:
        log.write(torn)
    again = open_journal(journal.folder)
    assert again.progress(0) == 4.5
    again.advance(0, 6.0)
    again.close()
    assert open_journal(journal.folder).progress(0) == 6.0


def test_a_running_job_is_not_offered_to_another_run():
    _, journal = started()
    assert not job_folders()
    with pytest.raises(RobodrawError, match="Another robodraw"):
        open_journal(journal.folder).claim()
    journal.close()
    assert job_folders() == [journal.folder]


def test_a_damaged_journal_is_named_and_does_not_hinder_other_jobs():
    bench, journal = started()
    journal.close()
    (journal.folder / "0.npz").write_bytes((journal.folder / "0.npz").read_bytes()[:500])
    with pytest.raises(RobodrawError, match=r"0\.npz is damaged"):
        bench.resume()
    (journal.folder / "job.json").write_text("{")
    bench.renew()
    bench.plot(Owner(bench.sim))
    assert bench.compare().right and job_folders() == [journal.folder]


def test_a_version_1_journal_still_resumes(home):
    shutil.copytree(Path(__file__).parent / "journal-v1", home / "journals" / "old")
    bench = Bench()
    bench.resume(Owner(bench.sim))
    first, *others = bench.sim.paper.strokes
    assert first[0] == pytest.approx((43, 3), abs=0.1) and len(others) == 3
    assert bench.compare().stray < 0.1 and not unfinished()
