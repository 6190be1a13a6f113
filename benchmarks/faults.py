"""Interrupt a small plot at random on every dialect, finish it, and compare the paper with the plan."""

import argparse
import itertools
import logging
import time

from tests.jobs.trials import trials
from tests.machine.bench import ONE_PER_DIALECT


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("machines", nargs="*", default=ONE_PER_DIALECT)
    parser.add_argument("--count", type=int, default=1000, help="interruptions a machine")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    failures = 0
    print("machine          trials  wrong  refused first  missing mm  stray mm   twice  CPU s")
    for machine in arguments.machines:
        began = time.process_time()
        done = list(itertools.islice(trials(machine, arguments.seed), arguments.count))
        wrong, refused = (
            [trial for trial in done if not trial.right],
            sum(trial.refusals > 0 for trial in done),
        )
        missing, stray, twice = map(max, zip(*(trial.paper for trial in done), strict=True))
        print(
            f"{machine:16}{len(done):7}{len(wrong):7}{refused:15}{missing:12.3f}{stray:10.3f}{twice:8.1%}"
            f"{time.process_time() - began:7.0f}",
            flush=True,
        )
        for trial in wrong[:5]:
            print(f"  {trial}")
        failures += len(wrong)
    raise SystemExit(failures > 0)


if __name__ == "__main__":
    main()
