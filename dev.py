"""Set up .venv from nothing, then run a task in it.

python dev.py demo            dry-run the example picture, and leave previews in out/
python dev.py test [PYTEST]   run the tests
python dev.py install EXTRAS  only set up .venv
python dev.py lint            ruff, mypy and import-linter
python dev.py package         install the wheel and the git URL outside the checkout, and dry-run each
python dev.py oldest [PYTEST] run the tests on the oldest dependencies that pyproject.toml admits
"""

import hashlib
import os
import subprocess
import sys
import tempfile
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
CONSTRAINTS = ROOT / ".ci" / "constraints.txt"
EXAMPLE = ROOT / "examples" / "lighthouse.png"


def run(tool, *arguments, environment=VENV, cwd=ROOT, **options):
    program = environment / ("Scripts" if os.name == "nt" else "bin") / tool
    result = subprocess.run([program, *arguments], cwd=cwd, **options)
    if result.returncode:
        sys.exit(result.returncode)
    return result.stdout


def install(extras):
    """Pip runs only when what is asked for has changed."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes()).hexdigest()
    stamp = VENV / f"installed-{extras}-{wanted[:12]}"
    if stamp.exists():
        return
    print("Installing into .venv; the first time takes a few minutes.", flush=True)
    venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    run("python", "-m", "pip", "install", "-q", "-c", CONSTRAINTS, "-e", f".[{extras}]" if extras else ".")
    stamp.touch()


def demo():
    install("")
    previews = [word for suffix in ("png", "gif", "html") for word in ("-o", f"out/lighthouse.{suffix}")]
    run("robodraw", "simulate", EXAMPLE, *previews)


def test(*arguments):
    install("test")
    run("pytest", *(arguments or ("-q", "-n", "2", "--dist", "worksteal")))


def lint():
    install("lint")
    run("ruff", "check")
    run("ruff", "format", "--check")
    run("mypy", "--strict", "robodraw")
    run("lint-imports")


def package():
    install("lint")
    with tempfile.TemporaryDirectory() as scratch:
        run("python", "-m", "build", "--wheel", "--outdir", scratch, stdout=subprocess.DEVNULL)
        _dry_run_installed(next(Path(scratch).glob("*.whl")), Path(scratch, "wheel"))
        _dry_run_installed(f"git+{ROOT.as_uri()}", Path(scratch, "git"))


def oldest(*arguments):
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    pins = [dependency.replace(">=", "==") for dependency in dependencies]
    folder = ROOT / ".venv-oldest"
    venv.create(folder, with_pip=True, symlinks=os.name != "nt")
    run("python", "-m", "pip", "install", "-q", *pins, "-e", ".[test]", environment=folder)
    run("pytest", *(arguments or ("-q", "-n", "2")), environment=folder)


def _dry_run_installed(requirement, folder):
    venv.create(folder, with_pip=True, symlinks=os.name != "nt")
    outside = {"environment": folder, "cwd": folder, "env": os.environ | {"ROBODRAW_HOME": str(folder)}}
    run("python", "-m", "pip", "install", "-q", "--no-deps", requirement, **outside)
    # Borrow the dependencies from .venv. A folder added in this way does not bring its editable installs.
    (_packages(folder) / "dependencies.pth").write_text(str(_packages(VENV)))
    run("robodraw", "simulate", EXAMPLE, "-o", "preview.html", **outside)
    run("robodraw", "simulate", EXAMPLE, "--method", "visuomotor", "-o", "preview.png", **outside)
    if not any((_packages(folder) / "robodraw" / "calibration").iterdir()):
        sys.exit("The calibration material is not in the package.")


def _packages(environment):
    code = "import sysconfig; print(sysconfig.get_path('purelib'))"
    return Path(run("python", "-c", code, environment=environment, capture_output=True, text=True).strip())


if __name__ == "__main__":
    tasks = {
        "demo": demo,
        "install": install,
        "test": test,
        "lint": lint,
        "package": package,
        "oldest": oldest,
    }
    if len(sys.argv) < 2 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    tasks[sys.argv[1]](*sys.argv[2:])
