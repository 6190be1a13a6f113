"""`robodraw hand`."""

from pathlib import Path
from typing import Annotated

import typer

from robodraw.cli.shared import JsonOption, console, emit_json
from robodraw.core.errors import RobodrawError


def hand(
    picture: Annotated[
        Path | None,
        typer.Argument(metavar="[PICTURE]", help="A photo of characters written apart, line by line."),
    ] = None,
    text: Annotated[
        Path | None, typer.Option(metavar="FILE", help="What the photo shows. Default: the suggested text.")
    ] = None,
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="The hand to make or add to, for --font NAME."),
    ] = None,
    proof: Annotated[
        Path | None,
        typer.Option("--proof", "-o", help="Where the proof sheet goes. Default: beside the hand."),
    ] = None,
    forget: Annotated[str, typer.Option(metavar="CHARACTERS", help="Drop the samples of these first.")] = "",
    keep: Annotated[
        str, typer.Option(metavar="CHARACTERS", help="Store these even if they look like other characters.")
    ] = "",
    as_json: JsonOption = False,
) -> None:
    """Learn a person's handwriting from a photo. With no arguments, suggest what to write."""
    from robodraw.api import learn_hand
    from robodraw.handwriting.learning import SUGGESTED_TEXT, doubt, mismatch
    from robodraw.sources.text.hand import hand_names

    if picture is None and name is None and not (text or proof or forget):
        console.print(
            "Write these lines on plain paper with a fine dark pen, leaving a letter's width after each:\n"
        )
        typer.echo(SUGGESTED_TEXT)
        console.print("\nPhotograph the sheet from above, and run `robodraw hand PHOTO --name NAME`.")
        if names := hand_names():
            console.print(f"The hands that are learned already: {', '.join(names)}.")
        return
    if name is None:
        raise RobodrawError("The hand has no name; give one with --name, and write in it with --font.")
    result = learn_hand(picture, name, text, proof=proof, forget=forget, keep=keep)
    learned = f"Learned {result.learned} sample{'s' * (result.learned != 1)}. " if picture else ""
    console.print(
        f"{learned}The hand {name} has {len(result.characters)} characters; look at {result.proof}, and write"
        f" with --font {name}."
    )
    if result.doubts:
        console.print(doubt(result.doubts))
    if result.missing:
        console.print(f"Another photo can add what it still lacks: {''.join(result.missing)}")
    if as_json:
        emit_json(result._asdict())
    if result.faults:
        raise RobodrawError(f"The other lines are stored, but {mismatch(result.faults)}")
