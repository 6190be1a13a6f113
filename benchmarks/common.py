"""Finding the outside material: the judge, the pictures and the strokes."""

import argparse
import os
import sys
from pathlib import Path


def parser(description):
    """An argument parser with `--shared`. Pass its result to `use_shared`."""
    arguments = argparse.ArgumentParser(description=description)
    default = os.environ.get("ROBODRAW_SHARED", Path(__file__).parents[2] / "shared")
    arguments.add_argument("--shared", type=Path, default=default, help="the folder that holds judge/")
    return arguments


def use_shared(arguments):
    """Make `import judge` work and return the folder, or end visibly when it is absent."""
    if not (arguments.shared / "judge").is_dir():
        print(f"Skipped: {arguments.shared} has no judge/; name its folder with --shared.")
        raise SystemExit(0)
    sys.path.insert(0, str(arguments.shared))
    return arguments.shared
