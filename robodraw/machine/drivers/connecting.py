"""From an open port to the driver for the firmware on it."""

import logging

from robodraw.core.errors import RobodrawError
from robodraw.machine.drivers.contact import Identity, make_contact
from robodraw.machine.drivers.driver import Driver
from robodraw.machine.drivers.ebb import Ebb
from robodraw.machine.drivers.fault import MachineFault
from robodraw.machine.drivers.gcode import DRIVERS
from robodraw.machine.drivers.link import Link, Port
from robodraw.machine.profile import Profile

_INTERCHANGEABLE = {"grbl", "grbl-0.9", "grblhal", "fluidnc"}  # the same G-code does the same on each


def identify(port: Port) -> Identity:
    """Which firmware is on this port. Nothing moves."""
    return make_contact(Link(port)).identity


def connect(port: Port, profile: Profile) -> Driver:
    """Take charge of the machine on an open port. Nothing moves."""
    link = Link(port)
    try:
        return _connect(link, profile)
    except MachineFault as fault:
        if fault.position_kept:
            raise
        return _connect(link, profile)  # it answered while it was still starting, and has now greeted


def _connect(link: Link, profile: Profile) -> Driver:
    expected = profile.link.dialect
    contact = make_contact(link, expected)
    found = contact.identity
    if found.dialect != expected:
        mismatch = f"The machine runs {found}, but the profile {profile.name} is for {expected}"
        if not {found.dialect, expected} <= _INTERCHANGEABLE:
            raise RobodrawError(f"{mismatch}; choose another --machine, or run `robodraw setup`.")
        logging.getLogger(__name__).warning(f"{mismatch}; they take the same G-code, so carrying on.")
    if found.dialect == "ebb":
        return Ebb(link, profile, contact)
    return DRIVERS[found.dialect](link, profile, contact)
