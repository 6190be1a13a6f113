"""From sources to sheets: several files, copies, the rows of a table, the pages of a text, and tiles."""

import contextlib
import itertools
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from robodraw.core.drawing import Drawing, Points, transform
from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.core.options.layout import MOST_SHEETS, Margins
from robodraw.handwriting import trace_font
from robodraw.layout import lay_out_pages
from robodraw.machine.profile import Profile
from robodraw.machine.sheet import REACH_TOLERANCE
from robodraw.machine.tiles import cut_into_tiles
from robodraw.pipeline import Plan, plan_layout, plan_source
from robodraw.sources import GCODE_SUFFIXES, SourceLike, suffix_of, text_of
from robodraw.sources.text.designed import built_in
from robodraw.sources.text.rows import fields_in, read_rows
from robodraw.sources.text.typesetter import Typesetter
from robodraw.sources.text.writing import FontWriter

log = logging.getLogger(__name__)

MOST_NAMED = 10  # faulty rows that one refusal lists
# In mm, outwards from a tile's trimmed edge. The gap lets a cut stray a little and still take the mark off.
MARK_GAP, MARK_END, SHORTEST_MARK = 1.5, 6.5, 2.0
SHEET_EDGE = 1.0  # mm that a mark keeps from the sheet's edge, where a pen would catch
LABEL_SIZE = 5.0  # mm to the em


def plan_sheets(sources: Sequence[SourceLike], profile: Profile, options: PlanOptions) -> list[Plan]:
    """A plan for each sheet, in the order of drawing. All are checked, down to the machine's reach."""
    typesetter = Typesetter(options, trace_font)
    plan_one = _plan_rows if options.rows else _plan_pages
    plans: list[Plan] = []
    with _each_note_once():
        for number, source in enumerate(sources or [None], 1):
            name = Path(source).name if isinstance(source, str | Path) else f"drawing {number}"
            name = name if len(sources) > 1 else ""
            with _naming(name):
                plans += plan_one(source, profile, typesetter, name)
    if len(plans) * options.copies > MOST_SHEETS:
        raise RobodrawError(f"That is over {MOST_SHEETS} sheets; draw them in several batches.")
    return plans * options.copies


def _plan_rows(
    source: "SourceLike | None", profile: Profile, typesetter: Typesetter, name: str
) -> list[Plan]:
    assert typesetter.options.rows
    text = text_of(source, typesetter.options)
    if text is None and suffix_of(source) in (".svg", ".svgz"):
        from robodraw.sources.svg.lettering import words_in

        text = words_in(Path(str(source)))
    if not (fields := fields_in(text or "")):
        raise RobodrawError(
            "--rows has nothing to fill in; write a column's name in braces, such as {name}, in a text or"
            " in an SVG's text."
        )
    rows, plans = read_rows(typesetter.options.rows, fields, typesetter.options.encoding), []
    faults: dict[int, str] = {}
    for row in rows:
        try:
            plans += _plan_pages(source, profile, replace(typesetter, row=row), _joined(name, row.name))
        except RobodrawError as error:
            faults[row.number] = str(error)
            if len(faults) > MOST_NAMED:
                break
    if not faults:
        return plans
    if len(faults) > 1 and not plans and len(set(faults.values())) == 1:  # no fault of the rows
        raise RobodrawError(faults[rows[0].number])
    first, *others = (row for row in rows if row.number in faults)
    listed = ", ".join(str(row.number) for row in others[: MOST_NAMED - 1])
    more = " and others" if len(faults) > MOST_NAMED else ""
    also = f" Check row{'s' * (len(others) > 1)} {listed}{more} too." if others else ""
    raise RobodrawError(f"{typesetter.options.rows.name}, {first.name}: {faults[first.number]}{also}")


def _plan_pages(
    source: "SourceLike | None", profile: Profile, typesetter: Typesetter, name: str
) -> list[Plan]:
    options = typesetter.options
    if source is not None and suffix_of(source) in GCODE_SUFFIXES and not options.moves:
        return [replace(plan_source(source, profile, options), name=name)]
    layouts = lay_out_pages(source, profile, typesetter)
    if len(layouts) > 1 and typesetter.row:
        raise RobodrawError(
            "The text does not fit on one sheet; use a smaller --text-size or --line-spacing."
        )
    plans = []
    for page, layout in enumerate(layouts, 1):
        plan = replace(plan_layout(layout), name=_joined(name, f"page {page}" * (len(layouts) > 1)))
        plans += _tiled(plan, options) if options.tiles else [plan]
    for plan in plans:
        _ = plan.program  # compiling it checks the reach
    return plans


def _tiled(plan: Plan, options: PlanOptions) -> list[Plan]:
    tiles = cut_into_tiles(plan.drawing, plan.sheet.size, options.margin)
    across, down = (
        round(whole / tile)
        for whole, tile in zip(plan.drawing.size, options.margin.inside(plan.sheet.size), strict=True)
    )
    blank = across * down - len(tiles)
    left_out = f", less {blank} that would stay blank" if blank else ""
    log.info("The drawing is spread over %d sheets across and %d down%s.", across, down, left_out)
    plans = []
    for (row, column), drawing in tiles.items():
        place = f"{column + 1} across, {row + 1} down"
        tile = replace(plan, drawing=drawing, name=_joined(plan.name, f"tile {place}"))
        is_marked = across * down > 1 and options.trim_marks is not False
        plans.append(_marked(tile, options.margin, place) if is_marked else tile)
    return plans


def _marked(tile: Plan, margins: Margins, label: str) -> Plan:
    """With trim marks and a label in its margins, as far as those are wide enough and in reach."""
    drawing, size = tile.drawing, np.array(tile.sheet.size)
    low, high = np.array([margins.left, margins.bottom]), size - (margins.right, margins.top)

    def can_draw(strokes: list[Points]) -> bool:
        points = np.concatenate(strokes)
        bed = transform(points, tile.sheet.to_bed)
        on_sheet = (points > SHEET_EDGE - 1e-6).all() and (points < size - SHEET_EDGE + 1e-6).all()
        return bool(on_sheet and tile.profile.reach.overshoot(bed[:-1], bed[1:]).max() <= REACH_TOLERANCE)

    words = FontWriter(built_in("print")).line(label).strokes
    baseline = low[0] + MARK_END, high[1] + MARK_GAP + 0.5
    marks = [stroke * (LABEL_SIZE, -LABEL_SIZE) + baseline for stroke in words]
    marks = marks if can_draw(marks) else []
    count, ends = len(marks), np.arange(MARK_END, MARK_GAP + SHORTEST_MARK - 1e-6, -1.0)
    for outward in (-1, 1), (1, 1), (1, -1), (-1, -1):
        corner = np.where(np.array(outward) > 0, high, low)
        for direction in np.diag(outward):
            lines = (corner + np.outer([MARK_GAP, end], direction) for end in ends)
            marks += itertools.islice((line for line in lines if can_draw([line])), 1)
    if len(marks) - count < 8 and max(*low, *(size - high)) > 0:
        log.warning(
            "Some trim marks have no room or are out of reach; widen the --margin, or measure where to trim."
        )
    pens = [*drawing.pens, *[drawing.pens[-1]] * len(marks)]
    return replace(tile, drawing=Drawing([*drawing.strokes, *marks], drawing.size, "mm", pens))


def _joined(*names: str) -> str:
    return ", ".join(filter(None, names))


@contextlib.contextmanager
def _naming(name: str) -> Iterator[None]:
    """Say which of several files an error is about."""
    try:
        yield
    except RobodrawError as error:
        if name in str(error):
            raise
        raise RobodrawError(f"{name}: {error}") from error


@contextlib.contextmanager
def _each_note_once() -> Iterator[None]:
    """Five hundred rows would otherwise repeat each remark on their template five hundred times."""
    first: dict[str, logging.LogRecord] = {}

    def is_new(record: logging.LogRecord) -> bool:
        return (
            not record.name.startswith("robodraw") or first.setdefault(record.getMessage(), record) is record
        )

    handlers = [*logging.getLogger("robodraw").handlers, *logging.getLogger().handlers]
    handlers = handlers or [handler for handler in [logging.lastResort] if handler]
    for handler in handlers:
        handler.addFilter(is_new)
    try:
        yield
    finally:
        for handler in handlers:
            handler.removeFilter(is_new)
