"""Finding out which firmware is on a port, without moving anything."""

import re
from typing import NamedTuple

from robodraw.core.errors import RobodrawError
from robodraw.machine.drivers.link import Link
from robodraw.machine.profile import Dialect

BOOTLOADER_SECONDS = 2.0  # an Arduino restarts when its port opens, and is deaf for this long
BOOT_SECONDS = 15.0  # FluidNC takes up to 10 s to start
_QUIET_SECONDS = 0.15

_GREETING = re.compile(r"Grbl|start$|^@1$", re.IGNORECASE)
_GRBL_STATUS = re.compile(r"<([A-Z][a-z]+)[:|,>]")
_MARLIN_TALK = re.compile(r"echo:|Error:[A-Za-z]|Resend:|FIRMWARE_NAME:|wait$|ok\b")
_EBB_VERSION = re.compile(r"EBB.*Version (\d+(?:\.\d+)+)")
_ANSWER = re.compile(r"ok$|error:")
_NAMES: dict[Dialect, str] = {
    "grbl": "GRBL",
    "grbl-0.9": "GRBL",
    "grblhal": "grblHAL",
    "fluidnc": "FluidNC",
    "drawcore": "DrawCore",
    "marlin": "Marlin",
    "dexarm": "DexArm's Marlin",
    "uarm": "uArm",
    "mirobot": "Mirobot's GRBL",
    "ebb": "EBB",
}
_GRBL_RELATIVES: dict[str, Dialect] = {
    "cartesian coordinate": "mirobot",
    "drawcore": "drawcore",
    "fluidnc": "fluidnc",
    "grblhal": "grblhal",
}


class Identity(NamedTuple):
    dialect: Dialect
    version: str

    def __str__(self) -> str:
        return f"{_NAMES[self.dialect]} {self.version}".strip()


class Contact(NamedTuple):
    identity: Identity
    greeted: bool
    heard: list[str]


def make_contact(link: Link, expected: Dialect | None = None) -> Contact:
    """Wait for a greeting, and probe a board that gives none. A reset is no probe: it may be moving."""
    deadline = link.now() + BOOT_SECONDS
    heard: list[str] = []
    if expected == "ebb" and (identity := _ebb(link, heard)):  # which neither restarts nor greets
        return Contact(identity, False, heard)
    if not any(map(_GREETING.search, heard)):
        heard += link.gather(BOOTLOADER_SECONDS, _GREETING.search)
    while link.now() < deadline:
        heard += link.drain(_QUIET_SECONDS)
        link.write("?")
        replies = link.gather(0.5, _GRBL_STATUS.match)
        heard += replies
        if any(map(_GRBL_STATUS.match, replies)):
            return _contact(_grbl_relative(link, heard, expected), heard)
        replies = _ask(link, "$I", 0.5)  # this also ends the line in which Marlin keeps the ?
        heard += replies
        is_marlin = any(map(_MARLIN_TALK.match, replies)) and not any(reply[0] == "[" for reply in replies)
        if is_marlin and (identity := _marlin_relative(link, heard)):
            return _contact(identity, heard)
        if all("Err:" in reply or reply == "OK" for reply in replies) and (identity := _ebb(link, heard)):
            return Contact(identity, False, heard)
    if heard:
        raise RobodrawError(
            f"The device on this port speaks no firmware that robodraw knows (it said {heard[-1][:40]!a});"
            " check the port, and the baud rate in the profile."
        )
    raise RobodrawError(
        "Nothing answers on this port; check that the machine is switched on (or switch it off and on),"
        " and that the port and the profile's baud rate are right."
    )


def _contact(identity: Identity, heard: list[str]) -> Contact:
    greeted = any(_GREETING.search(line) for line in heard if not line.startswith(("[", "FIRMWARE")))
    return Contact(identity, greeted, heard)


def _ask(link: Link, line: str, seconds: float = 2.0) -> list[str]:
    link.write(line + "\n")
    return link.gather(seconds, _ANSWER.match) + link.drain(_QUIET_SECONDS / 3)


def _ebb(link: Link, heard: list[str]) -> Identity | None:
    for _ in range(2):  # the first may only end a line that was left in its buffer
        link.write("V\r")
        replies = link.gather(0.5, lambda reply: "EBB" in reply or "Err:" in reply)
        heard += replies + link.drain(_QUIET_SECONDS / 3)
        if version := _EBB_VERSION.search("\n".join(heard)):
            return Identity("ebb", version[1])
    return None


def _grbl_relative(link: Link, heard: list[str], expected: Dialect | None) -> Identity:
    heard += link.drain(_QUIET_SECONDS / 3)
    status = next(line for line in reversed(heard) if _GRBL_STATUS.match(line))
    if status.startswith(("<Idle", "<Alarm")):
        # A cut link can leave half a move in the firmware's buffer. With $I on its end that is an error,
        # where a bare newline would run it.
        for _ in range(2):
            heard += _ask(link, "$I")
            if heard[-1] == "ok":
                break
    text = "\n".join(heard)
    if "|" not in status and "Grbl" not in text and "MPos" in status:
        link.write("#1 P2203\n")  # a uArm answers ? and $I as GRBL 0.9 does
        replies = link.gather(2.0, lambda line: line.startswith(("$1 ok", "error")))
        if version := re.search(r"\$1 ok V?(\S+)", "\n".join(replies)):
            return Identity("uarm", version[1])
    if expected == "drawcore" and "Grbl" not in text:
        text += "\n".join(_ask(link, "V", 0.5))
    version = re.search(r"(?:Grbl\S* |\[VER:|\[)(\d+\.\d+[a-z]?)", text)
    dialect = next((name for mark, name in _GRBL_RELATIVES.items() if mark in text.lower()), None)
    return Identity(dialect or ("grbl" if "|" in status else "grbl-0.9"), version[1] if version else "")


def _marlin_relative(link: Link, heard: list[str]) -> Identity | None:
    link.write("M115\n")
    heard += link.gather(5.0, lambda line: "FIRMWARE_NAME" in line) + link.drain(2 * _QUIET_SECONDS)
    name = re.search(r"FIRMWARE_NAME:\s*(\S+)\s*(\S*)", "\n".join(heard))
    if not name:
        return None
    heard += _ask(link, "M114") + link.drain(_QUIET_SECONDS)
    dialect: Dialect = "dexarm" if "dexarm" in "".join(heard).lower() else "marlin"
    return Identity(dialect, name[2] if name[1] == "Marlin" else f"({name[1]})")
