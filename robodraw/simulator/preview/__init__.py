"""Pictures of a dry run, made from what the simulated pen did and not from the plan."""

from pathlib import Path

from robodraw.core import storage
from robodraw.simulator.preview.recording import Recording

SUFFIXES = (".png", ".gif", ".html")


def save_preview(recording: Recording, path: Path) -> None:
    """Write the format that the name ends in, which is one of SUFFIXES."""
    if path.suffix.lower() == ".html":
        from robodraw.simulator.preview.player import player_page

        storage.write_text(path, player_page(recording))
        return
    from robodraw.simulator.preview.images import save_animation, save_still

    with storage.replacing(path) as scratch:
        (save_animation if path.suffix.lower() == ".gif" else save_still)(recording, scratch)
