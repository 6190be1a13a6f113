"""`robodraw hand`."""

from pathlib import Path
from typing import Annotated

import typer

from robodraw.cli.shared import JsonOption, check_output, console, emit_json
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
    from robodraw.handwriting.learning import SUGGESTED_TEXT, teach
    from robodraw.sources.text.files import read_text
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
    if picture is None and text:
        raise RobodrawError("There is a --text but no photo; give the photo that it describes.")
    if proof:
        check_output(proof, (".png",), picture)
    result = teach(name, picture, read_text(text) if text else SUGGESTED_TEXT, forget, proof, keep)
    if result.proof:
        learned = f"Learned {result.learned} sample{'s' * (result.learned != 1)}. " if picture else ""
        console.print(
            f"{learned}The hand {name} has {len(result.characters)} characters; look at {result.proof},"
            f" and write with --font {name}."
        )
        if result.missing:
            console.print(f"Another photo can add what it still lacks: {''.join(result.missing)}")
    if result.doubts:
        doubt = (
            f"Left out: {'; '.join(result.doubts)}. Correct the --text, or add --keep and those characters"
            " if you do write them so."
        )
        if not (result.learned or result.faults):
            raise RobodrawError(doubt)
        console.print(doubt)
    if as_json:
        emit_json(result._asdict())
    if result.faults:
        what = "The other lines are stored, but" if result.learned else "Nothing was learned, as"
        raise RobodrawError(
            f"{what} {'; '.join(result.faults)}. Make the --text say just what is on the sheet, or write"
            " it again with wider gaps."
        )
