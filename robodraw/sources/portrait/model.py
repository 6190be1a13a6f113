"""Where the portrait model is: in the user's folder, in Hugging Face's cache, or still to fetch."""

import importlib.util
import logging
from pathlib import Path

from robodraw.core import storage
from robodraw.core.errors import RobodrawError

log = logging.getLogger(__name__)

MODEL = "facebook/dinov2-small"
WEIGHTS = "model.safetensors"
HEADS = storage.bundled("weights") / "portrait.safetensors"


def model_on_disk(folder: Path | None) -> Path | None:
    """The folder that holds the model, if one does. It never uses the network."""
    if folder is not None:
        if not (folder / WEIGHTS).is_file():
            raise RobodrawError(
                f"There is no {WEIGHTS} in {folder}; give --portrait-model the folder that holds {MODEL}."
            )
        return folder
    if not _has_extra():
        return None
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(MODEL, WEIGHTS)
    return Path(cached).parent if isinstance(cached, str) else None


def is_downloaded() -> bool:
    """Whether a portrait can be made without the network."""
    return model_on_disk(None) is not None


def download_model() -> Path:
    if not _has_extra():
        raise RobodrawError(
            "--style portrait needs a model to find the sitter; run `pip install '.[portrait]'` in robodraw's"
            f" folder, name a copy of {MODEL} with --portrait-model, or give a picture that is cut out."
        )
    from huggingface_hub import hf_hub_download

    log.info("Downloading %s (88 MB) from huggingface.co; later portraits need no network.", MODEL)
    try:
        return Path(hf_hub_download(MODEL, WEIGHTS)).parent
    except Exception as error:  # the hub's own errors, and those of whichever HTTP client it uses
        raise RobodrawError(
            f"{MODEL} could not be downloaded ({type(error).__name__}); check the network and the free disk"
            " space, or name a folder that holds it with --portrait-model."
        ) from error


def _has_extra() -> bool:
    return importlib.util.find_spec("huggingface_hub") is not None
