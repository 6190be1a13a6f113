"""Interrupt a small plot at random bytes on every dialect, resume it, and compare the paper with the plan."""

import argparse
import itertools
import logging
import os
import tempfile
import time

from tests.jobs.owner import interruptions
from tests.machine.bench import ONE_PER_DIALECT


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("machines", nargs="*", default=ONE_PER_DIALECT)
    parser.add_argument("--count", type=int, default=1000, help="interruptions a machine")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    failures = 0
    print(
        f"{'machine':16}{'trials':>7}{'wrong':>7}{'missing mm':>12}{'stray mm':>10}{'twice':>8}{'CPU s':>7}"
    )
    for machine in arguments.machines:
        began = time.process_time()
        with tempfile.TemporaryDirectory() as home:
            os.environ["ROBODRAW_HOME"] = home
            trials = list(itertools.islice(interruptions(machine, arguments.seed), arguments.count))
        wrong = [(story, paper) for story, paper in trials if not paper.right]
        missing, stray, twice = map(max, zip(*(paper for _, paper in trials), strict=True))
        print(
            f"{machine:16}{len(trials):7}{len(wrong):7}{missing:12.3f}{stray:10.3f}{twice:8.1%}"
            f"{time.process_time() - began:7.0f}",
            flush=True,
        )
        for story, paper in wrong[:5]:
            print(f"  {story}: {paper}")
        failures += len(wrong)
    raise SystemExit(failures > 0)


if __name__ == "__main__":
    main()
