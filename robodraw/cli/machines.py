"""`robodraw machines`."""

import typer

from robodraw.cli.shared import JsonOption, console, emit_json
from robodraw.core.errors import RobodrawError


def machines(as_json: JsonOption = False) -> None:
    """List the machine profiles: ours, and those that you saved."""
    from robodraw.machine.profile import load_profile, profile_files

    rows = []
    for name, path in sorted(profile_files().items()):
        try:
            profile = load_profile(name)
        except RobodrawError as error:  # one broken file must not hide the rest
            console.print(str(error), style="yellow")
            continue
        rows.append(
            {"name": name, "checked": profile.checked, "description": profile.description, "file": str(path)}
        )
    if as_json:
        emit_json({"machines": rows})
        return
    width = max(len(row["name"]) for row in rows)
    for row in [{"name": "NAME", "checked": "CHECKED BY", "description": "MACHINE"}, *rows]:
        typer.echo(f"{row['name']:{width}}  {row['checked']:10}  {row['description']}")
