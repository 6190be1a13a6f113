"""What the tests of the wire share: small jobs, and ways to compare ink."""

import random

import numpy as np
import shapely

from robodraw.core.drawing import Drawing, stroke_lengths
from robodraw.machine.drivers import connect
from robodraw.machine.motion.program import Op, Program
from robodraw.machine.profile import load_profile
from robodraw.simulator.firmware import simulated_machine

ONE_PER_DIALECT = [
    "grbl-servo",
    "grbl-z",
    "grbl-0.9-servo",
    "grblhal",
    "fluidnc-pen",
    "idraw2-a3",
    "marlin-servo",
    "ender3",
    "uarm-swift-pro",
    "dexarm",
    "mirobot",
    "axidraw-v3",
    "nextdraw-8511",
]
_ANGLES = np.linspace(0, 2 * np.pi, 25)
SHAPES = [
    np.array([[0, 0], [40, 0], [40, 30], [0, 30], [0, 0]], float),
    np.array([[5.0, 5.0]]),
    np.stack([20 + 10 * np.cos(_ANGLES), 15 + 10 * np.sin(_ANGLES)], axis=1),
    np.array([[0, 35], [40, 35], [40, 38], [0, 38]], float),
]


def placed(profile, shapes=SHAPES):
    """The shapes in the machine's coordinates, near where it rests."""
    outline = profile.reach.outline()[:, :2] @ profile.axes.from_bed[:2, :2].T
    rest = np.array(profile.motion.rest)
    inward = np.where(outline.mean(axis=0) < rest, -1, 1)
    clear = (3, 25) if profile.bed and profile.bed.belts else 3  # a hanging pen rests at the tip of its reach
    return [rest + inward * (shape + clear) for shape in shapes]


def program_of(strokes, profile, surface=None):
    """Exactly these strokes, with no curve fitting in between."""
    rows = [(Op.PEN_UP, profile.motion.rest, 0, 0.0)]
    for index, stroke in enumerate(strokes):
        along = np.cumsum(np.hypot(*np.diff(stroke, axis=0, prepend=stroke[:1]).T))
        rows += [(Op.TRAVEL, stroke[0], index, 0.0), (Op.PEN_DOWN, stroke[0], index, 0.0)]
        rows += [(Op.LINE, point, index, mm) for point, mm in zip(stroke[1:], along[1:], strict=True)]
        rows.append((Op.PEN_UP, stroke[-1], index, along[-1]))
    rows += [(op, profile.motion.rest, len(strokes), 0.0) for op in (Op.TRAVEL, Op.BARRIER)]
    op, xy, stroke, along = (np.array(column) for column in zip(*rows, strict=True))
    pens = Drawing(strokes, (1, 1), "px").pens
    return Program(op.astype(np.uint8), xy.astype(float), np.zeros(xy.shape), stroke, along, pens, surface)


def ready(sim, profile=None):
    """Connect, and set the origin as a job would."""
    machine = connect(sim.open(), profile or sim.profile)
    if machine.can_home:
        machine.home()
    else:
        machine.set_position()
    if sim.profile.pen.taught and sim.profile.bed:
        machine.set_position(0, 0, sim.body.z)
    return machine


def rig(name="grbl-servo", changes=None, **options):
    """A simulated machine, its controller, some strokes and their Program."""
    profile = load_profile(name).changed(**changes or {})
    sim = simulated_machine(profile, **options)
    sim.record = True
    strokes = placed(profile)
    return sim, ready(sim), strokes, program_of(strokes, profile, options.get("surface"))


def worst_stop(name, prompt, moments, changes=None):
    """The longest that X and Y ran on after requests to stop all through a job, and the job's seconds."""
    sim, machine, strokes, _ = rig(name, changes)
    strokes.append(strokes[1] + np.stack([np.arange(20) * 0.3, np.arange(20) % 2 * 0.8], axis=1))
    program = program_of(strokes, sim.profile)
    if prompt:
        machine.stop_promptly()
    machine.move_to(z=sim.profile.pen.up if sim.profile.pen.taught else None)
    began = sim.now
    machine.stream(program)
    seconds, worst, chance = sim.now - began, 0.0, random.Random(name)
    for _ in range(moments):
        start, lag = chance.randrange(len(program)), chance.uniform(0, 3)
        machine.move_to(*program.xy[max(start - 1, 0)])
        asked = sim.now + lag
        machine.stream(program, lambda _, asked=asked: sim.now > asked, start)
        worst = max(worst, _came_to_rest(sim) - asked)
    assert_same_ink([stroke for stroke in sim.paper.strokes if stroke.any()], strokes, 0.05)
    return worst, seconds


def _came_to_rest(sim):
    """When the pen came within a motor step of where it is."""
    tracks = sim.paper.tracks[-4:]
    points, times = (np.concatenate([getattr(t, column) for t in tracks]) for column in ("points", "times"))
    away = np.flatnonzero(np.hypot(*(points - points[-1]).T) > 0.02)
    return times[away[-1] + 1] if len(away) else 0.0


def farthest(strokes, others):
    """How far any ink of `strokes` lies from `others`."""
    if not strokes:
        return 0.0
    points = shapely.points(shapely.get_coordinates(shapely.segmentize(_geometry(strokes), 0.2)))
    return float(shapely.distance(points, _geometry(others)).max()) if others else np.inf


def assert_same_ink(drawn, planned, tolerance=0.03):
    assert farthest(planned, drawn) <= tolerance, "ink is missing"
    assert farthest(drawn, planned) <= tolerance, "ink is stray"


def length(strokes):
    return float(stroke_lengths(strokes).sum()) if strokes else 0.0


def _geometry(strokes):
    parts = [
        shapely.LineString(stroke) if len(stroke) > 1 else shapely.Point(stroke[0]) for stroke in strokes
    ]
    return shapely.GeometryCollection(parts)
