"""Which page of a file is meant."""

import logging
from pathlib import Path

from robodraw.core.errors import RobodrawError

log = logging.getLogger(__name__)


def page_index(path: Path, page: str | None, count: int) -> int:
    """From 0, given `--page` as it was typed."""
    if page is None:
        if count > 1:
            log.info("%s has %d pages; this is the first, and --page chooses another.", path.name, count)
        return 0
    if not (page.strip().isdecimal() and 1 <= int(page) <= count):
        choice = "it has only one, so leave out --page" if count == 1 else f"give --page 1 to {count}"
        raise RobodrawError(f"{path} has no page {page}; {choice}.")
    return int(page) - 1
