"""`robodraw machines`."""

import typer

from robodraw.cli.shared import JsonOption, emit_json


def machines(as_json: JsonOption = False) -> None:
    """List the machine profiles: ours, and those that you saved."""
    from robodraw.jobs.calibration.discovery import known_profiles
    from robodraw.jobs.operator import Operator
    from robodraw.machine.profile import profile_files

    files = profile_files()
    rows = [
        {
            "name": name,
            "checked": profile.checked,
            "description": profile.description,
            "file": str(files[name]),
        }
        for name, profile in known_profiles(Operator()).items()
    ]
    if as_json:
        emit_json({"machines": rows})
        return
    width = max(len(row["name"]) for row in rows)
    for row in [{"name": "NAME", "checked": "CHECKED BY", "description": "MACHINE"}, *rows]:
        typer.echo(f"{row['name']:{width}}  {row['checked']:10}  {row['description']}")
