"""Pictures of a dry run, made from what the simulated pen did and not from the plan."""

from pathlib import Path

from robodraw import storage
from robodraw.simulator.preview.scene import Scene

SUFFIXES = (".png", ".gif", ".html")


def save_preview(scene: Scene, path: Path) -> None:
    """Write the format that the name ends in, which is one of SUFFIXES."""
    if path.suffix.lower() == ".html":
        from robodraw.simulator.preview.player import player_page

        storage.write_text(path, player_page(scene))
        return
    from robodraw.simulator.preview.images import save_animation, save_still

    with storage.replacing(path) as scratch:
        (save_animation if path.suffix.lower() == ".gif" else save_still)(scene, scratch)
