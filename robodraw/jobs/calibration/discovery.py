"""Finding a machine: its port, its firmware, and the profile to begin from."""

from contextlib import suppress

from robodraw.core.errors import RobodrawError
from robodraw.jobs.calibration.questions import ChoosePort, ChooseProfile
from robodraw.jobs.events import Caution, Note
from robodraw.jobs.operator import Operator
from robodraw.jobs.rig import Hardware
from robodraw.machine.defaults import load_defaults
from robodraw.machine.drivers import identify
from robodraw.machine.profile import REFERENCE, Profile, load_profile, profile_files
from robodraw.machine.profile_tables import LinkSettings

BAUD_RATES = (115200, 250000)
NO_PORTS = "No serial port was found; plug the machine in, and check its USB driver (often CH340 or CP210x)."


def find_port(operator: Operator, hardware: Hardware) -> str:
    found = hardware.ports()
    found = [port for port in found if port.likely] or found
    if not found:
        raise RobodrawError(NO_PORTS)
    only = found[0].device if len(found) == 1 and found[0].likely else None
    options = {port.device: f"{port.device}  {port.description}" for port in found}
    return str(operator.ask(ChoosePort(options=options, default=only)))


def find_profile(port: str, operator: Operator, hardware: Hardware) -> tuple[str, int]:
    """What --machine calls a profile for the firmware on a port, and the baud rate at which that answers."""
    for baud in BAUD_RATES:
        operator.tell(Note(f"Listening on {port} at {baud} baud."))
        with hardware.open_port(
            port, LinkSettings.model_validate({"dialect": "grbl", "baud": baud})
        ) as opened:
            try:
                identity = identify(opened)
                break
            except RobodrawError:
                if baud == BAUD_RATES[-1]:
                    raise
    profiles = known_profiles(operator)
    default = load_defaults().machine
    with suppress(RobodrawError):
        profiles |= {default: load_profile(default)} if default else {}
    names = sorted(profiles, key=lambda name: (name != default, name != REFERENCE, name))
    options = {
        name: f"{name}: {profiles[name].description}"
        for name in names
        if profiles[name].link.dialect == identity.dialect
    }
    # The others are in the order of their names, which says nothing of the machine on the desk.
    likeliest = len(options) == 1 or next(iter(options)) in (default, REFERENCE)
    question = ChooseProfile(options=options, firmware=str(identity), first_is_likeliest=likeliest)
    return str(operator.ask(question)), baud


def known_profiles(operator: Operator) -> dict[str, Profile]:
    """Ours, and those that the user saved."""
    profiles = {}
    for name in sorted(profile_files()):
        try:
            profiles[name] = load_profile(name)
        except RobodrawError as error:  # one broken file must not hide the rest
            operator.tell(Caution(str(error)))
    return profiles
