import json
import os
import shutil
import stat
from pathlib import Path

import numpy as np
import pytest

from robodraw.core.drawing import Pen
from robodraw.core.errors import RobodrawError
from robodraw.jobs.journal import Journal, job_folders
from robodraw.jobs.operator import Stopped, Unanswered
from robodraw.jobs.unfinished import discard_job, find_job, list_jobs
from tests.jobs.owner import RED, Bench, Nobody, Owner, unfinished


def started(source="job.svg", camera=None):
    bench = Bench(pens=[Pen(), Pen(), RED, RED])
    journal = Journal.new(bench.rig(camera=camera), source, sheet=bench.sheet)
    journal.mark_latest()
    journal.advance(journal.add_program(bench.program), 4.5)
    return bench, journal


def test_a_journal_gives_back_its_program_its_profile_and_its_progress():
    bench, journal = started("caf\N{LATIN SMALL LETTER E WITH ACUTE} \udcff.svg")
    again = Journal.open(journal.folder)  # with the first still open, as after kill -9
    journal.close()
    assert (again.progress(0), again.record.profile, again.record.sheet) == (4.5, bench.profile, bench.sheet)
    assert np.array_equal(again.program(0).xy, bench.program.xy)
    assert again.program(0).pens == bench.program.pens


@pytest.mark.parametrize("torn", [b"0 9", b"0 9.2", b"\0\0\0\0\0\0"])
def test_a_line_torn_by_a_power_cut_is_ignored(torn):
    _, journal = started()
    journal.close()
    with (journal.folder / "progress.log").open("ab") as log:
        log.write(torn)
    again = Journal.open(journal.folder)
    assert again.progress(0) == 4.5
    again.advance(0, 6.0)
    again.close()
    assert Journal.open(journal.folder).progress(0) == 6.0


def test_a_running_job_is_listed_but_not_offered_to_another_run():
    _, journal = started()
    assert [job.state for job in list_jobs()] == ["running"]
    for take in (find_job, Journal.open(journal.folder).claim):
        with pytest.raises(RobodrawError, match="Another robodraw"):
            take()
    journal.close()
    assert find_job() == journal.folder


@pytest.mark.parametrize("file", ["0.npz", "job.json"])
def test_a_damaged_journal_is_named_and_does_not_hinder_other_jobs(file):
    bench, journal = started()
    journal.close()
    (journal.folder / file).write_bytes((journal.folder / file).read_bytes()[:500])
    assert [job.state for job in list_jobs()] == ["damaged"]
    with pytest.raises(RobodrawError, match=f"{file} is damaged"):
        bench.resume()
    bench.plot(Owner(bench.sim))
    assert bench.compare().right and job_folders() == [journal.folder]


def test_the_last_job_is_found_though_the_clock_was_set_back():
    journals = [started(source)[1] for source in ("first", "second")]
    journals[1].update(started=journals[0].record.started.replace(year=2001))
    for journal in journals:
        journal.close()
    for file in journals[1].folder.iterdir():
        os.utime(file, (0, 0))
    assert find_job() == journals[1].folder


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps a user's folder private by itself")
def test_only_the_user_can_read_a_cameras_password():
    _, journal = started(camera="http://me:secret@127.0.0.1/shot.jpg")
    journal.close()
    for path in journal.folder, journal.folder / "job.json":
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077


def test_a_journal_that_can_no_longer_be_written_stops_the_job_in_words(monkeypatch):
    bench = Bench()

    def turn_read_only():
        if bench.sim.true_position[0] > 15:
            monkeypatch.setattr(Path, "touch", refuse)
            journal_log.write = refuse

    def refuse(*_):
        raise OSError(30, "Read-only file system")

    class Log:
        def write(self, data):
            return len(data)

        def fileno(self):
            return 0

        def close(self):
            pass

    journal_log, real_open = Log(), Path.open
    monkeypatch.setattr(
        Path, "open", lambda p, *a, **k: journal_log if p.name == "progress.log" else real_open(p, *a, **k)
    )
    with pytest.raises(Stopped, match="Read-only file system"):
        bench.plot(Nobody().asking("pause", turn_read_only))
    assert not bench.sim.pen_is_down and bench.compare().stray < 0.1


@pytest.fixture
def version_1(home):
    """A job that the first release was stopped in, with its pen at X43 Y18."""
    shutil.copytree(Path(__file__).parent / "journal-v1", home / "journals" / "old")
    bench = Bench(start=(43, 18))
    bench.port = json.loads((home / "journals/old/job.json").read_text())["port"]
    return bench


def test_a_version_1_journal_still_resumes_from_where_it_stopped(version_1):
    with pytest.raises(Unanswered):
        version_1.resume()
    version_1.resume(pen_at="stop")
    first, *others = version_1.sim.paper.strokes
    assert first[0] == pytest.approx((43, 3), abs=0.1) and len(others) == 3
    assert version_1.compare().stray < 0.1 and not unfinished()


def test_discarding_a_version_1_journal_keeps_the_pens_place(version_1):
    discard_job(find_job())
    with pytest.raises(Unanswered):
        version_1.plot()
    version_1.plot(pen_at="stop")
    assert version_1.compare().right
