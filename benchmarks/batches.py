"""Cut off one long batch at random, again and again, and compare each of its sheets with the plan."""

import argparse
import logging
import random
import tempfile
from pathlib import Path

from robodraw.core import storage
from tests.jobs.trials import interrupted_batch


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("machines", nargs="*", default=["grbl-servo", "grbl-z", "marlin-servo"])
    parser.add_argument("--copies", type=int, default=200)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    for machine in arguments.machines:
        with tempfile.TemporaryDirectory() as folder, storage.home_at(Path(folder)):
            pile, stops = interrupted_batch(machine, random.Random(machine), arguments.copies)
        missing, stray, twice = map(max, zip(*pile, strict=True))
        print(
            f"{machine}: {len(pile)} of {arguments.copies} sheets after {stops} interruptions; at worst"
            f" {missing:.3f} mm missing, {stray:.3f} mm stray and {twice:.1%} drawn twice"
        )


if __name__ == "__main__":
    main()
