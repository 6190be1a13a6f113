"""Random machines, desks, lights and hands for the simulated camera."""

from dataclasses import replace

import numpy as np

from robodraw.core.options import PlanOptions
from robodraw.layout import choose_sheet
from robodraw.machine.profile import load_profile
from robodraw.simulator.camera_scene import Optics
from robodraw.simulator.dry_run import as_taught

DESKS = [(150, 116, 84), (40, 42, 46), (205, 190, 160), (128, 128, 128), (50, 110, 80), (222, 220, 214)]
METALS = [(62, 64, 70), (20, 20, 22), (175, 178, 182), (232, 232, 230), (220, 150, 110)]
DARKEST_SKIN, PALEST_SKIN = (60, 40, 32), (248, 226, 214)


def colour(values):
    return tuple(int(value) for value in np.clip(values, 0, 255))


def one_of(rng, colours):
    return colour(rng.normal(colours[rng.integers(len(colours))], 4))


def random_rig(rng, machine, paper, size):
    """A profile, a sheet, and the optics as they are at calibration."""
    profile = load_profile(machine)
    sheet = as_taught(choose_sheet(profile, PlanOptions.parse(paper=paper), as_taught=False), profile)
    optics = Optics(
        size=size,
        tilt=rng.uniform(-30, 30),
        roll=rng.uniform(-10, 10) + 180 * rng.integers(2),
        fill=rng.uniform(0.62, 0.78),
        barrel=rng.uniform(0, 0.2),
        noise=rng.uniform(2, 5),
        uneven=rng.uniform(0.1, 0.45),
        grain=rng.uniform(0, 0.6),
        desk=one_of(rng, DESKS),
        gantry=one_of(rng, METALS),
        carriage=one_of(rng, [*METALS, (40, 90, 190), (200, 40, 40)]),
        beam_along_x=bool(rng.integers(2)),
        parallax=rng.uniform(0, 0.12),
    )
    return profile, sheet, optics


def random_light(rng, optics):
    """What has changed since the calibration. Each trouble comes about half of the time."""

    def sometimes(low, high):
        return rng.uniform(low, high) * rng.integers(2)

    return replace(
        optics,
        exposure=rng.uniform(0.6, 1.0),
        uneven=rng.uniform(0.05, 0.45),
        paper=colour(np.multiply(optics.paper, rng.uniform(0.95, 1.02)) - (0, 0, rng.uniform(0, 12))),
        flicker=sometimes(0.03, 0.05),
        flicker_bands=sometimes(1, 5),
        warmth=sometimes(0.3, 1.0),
        shadow=sometimes(0.1, 0.4) * rng.integers(2),
        cast=sometimes(0.15, 0.5),
        cast_offset=tuple(rng.uniform(-40, 40, 2)),
        penumbra=rng.uniform(0.5, 6),
    )


def random_hand(rng, optics):
    """Skin of any tone, a white glove, a glove of any colour, or one that matches the desk or the machine."""
    skin = DARKEST_SKIN + np.subtract(PALEST_SKIN, DARKEST_SKIN) * min(rng.uniform(0, 1.2), 1)
    white, any_colour = [rng.uniform(200, 240)] * 3, rng.uniform(0, 255, 3)
    kinds = [skin, skin, white, white, any_colour, optics.paper, optics.desk, optics.gantry]
    hand, sleeve = (colour(kinds[index]) for index in rng.integers(len(kinds), size=2))
    return replace(
        optics,
        skin=hand,
        sleeve=sleeve if rng.integers(2) else None,
        relief=rng.uniform(0.05, 0.25) * rng.integers(2),
        reach_from=rng.uniform(-180, 180),
    )
