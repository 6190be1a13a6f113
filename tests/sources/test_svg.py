import gzip
import logging
import math

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from robodraw.core.context import Context
from robodraw.core.drawing import MoveCosts, stroke_lengths, transform
from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.core.render import render
from robodraw.sources.svg import document, open_svg
from robodraw.sources.svg.lines import Lines, clip_to_box

PEN = 0.5
PAGE = 'width="100" height="100"'
LINE = '<path d="M10 10H30" stroke="black"/>'
SPACES = (
    'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    ' xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape"'
)


def layer(label, body, more=""):
    return f'<g inkscape:groupmode="layer" inkscape:label="{label}" {more}>{body}</g>'


def row(y, colour="black"):
    return f'<path d="M10 {y}H30" stroke="{colour}"/>'


class Read:
    """An SVG's layers, with the strokes in the coordinates of its page."""

    def __init__(self, path, **options):
        options = PlanOptions.parse(**options)
        self.source = open_svg(path, options)
        self.layers = self.source.layers(
            Context(PEN, (0, 0), MoveCosts(50, 100, 800, 0.01, 0.3), options=options)
        )
        self.pens = {each.pen.name: len(each.content.strokes) for each in self.layers}
        self.strokes = [
            transform(stroke, self.source.to_picture) + 0.5
            for each in self.layers
            for stroke in each.content.strokes
        ]
        self.points = [stroke.round(3).tolist() for stroke in self.strokes]
        self.length = stroke_lengths(self.strokes).sum()
        self.bounds = np.concatenate([f(np.concatenate(self.strokes), axis=0) for f in (np.min, np.max)])

    def inked(self, left, top, right, bottom):
        fine = render([stroke * 4 - 0.5 for stroke in self.strokes], (400, 400), PEN * 4)
        return fine.darkness[top * 4 : bottom * 4, left * 4 : right * 4].mean()


@pytest.fixture
def read(tmp_path, caplog):
    caplog.set_level(logging.INFO)

    def read(body, size=PAGE, prologue="", **options):
        path = tmp_path / "art.svg"
        path.write_text(f"{prologue}<svg {SPACES} {size}>{body}</svg>", encoding="utf-8")
        return Read(path, **options)

    return read


@pytest.mark.parametrize(
    ("shape", "length", "bounds"),
    [
        ('<line x1="10%" y1="1in" x2="40" y2="96"/>', 30, (10, 96, 40, 96)),
        ('<polyline points="1,1 4,5 4,9"/>', 9, (1, 1, 4, 9)),
        ('<polygon points="1,1 4,1 4,5"/>', 12, (1, 1, 4, 5)),
        ('<rect x="10" y="20" width="30" height="40"/>', 140, (10, 20, 40, 60)),
        ('<rect x="10" y="20" width="30" height="40" rx="5"/>', 100 + 10 * math.pi, (10, 20, 40, 60)),
        ('<circle cx="50" cy="50" r="20"/>', 40 * math.pi, (30, 30, 70, 70)),
        ('<ellipse cx="50" cy="50" rx="20" ry="10"/>', 96.88, (30, 40, 70, 60)),
        ('<path d="M10 50a20 20 0 0140 0"/>', 20 * math.pi, (10, 30, 50, 50)),
        ('<path d="M10 50A0 0 0 0 1 40 50"/>', 30, (10, 50, 40, 50)),
        ('<path d="M10 50q10-20 20 0t20 0"/>', 59.16, (10, 40, 50, 60)),
        ('<path d="M010,020 l1e1,0 v.5.5"/>', 11, (10, 20, 20, 21)),
        ('<path d="M0 0h10" transform="translate(50) rotate(90) scale(2)"/>', 20, (50, 0, 50, 20)),
        ('<path d="M50 50h10" transform="rotate(180 50 50)"/>', 10, (40, 50, 50, 50)),
        ('<path d="M0 0v10" transform="skewX(45)"/>', 14.14, (0, 0, 10, 10)),
        (
            '<path d="M50 50h10" style="transform:rotate(.5turn);transform-origin:center"/>',
            10,
            (40, 50, 50, 50),
        ),
        (
            '<svg x="10" y="10" width="20" height="20" viewBox="0 0 2 2"><path d="M1 1h5"/></svg>',
            10,
            (20, 20, 30, 20),
        ),
    ],
)
def test_shapes_have_their_length_and_place(read, shape, length, bounds):
    art = read(f'<g fill="none" stroke="black">{shape}</g>')
    assert len(art.strokes) == 1
    assert art.length == pytest.approx(length, abs=0.05)
    assert art.bounds == pytest.approx(bounds, abs=0.03)


def test_curves_are_flattened_to_a_small_part_of_the_pen(read):
    (circle,) = read('<circle cx="5" cy="5" r="4" transform="scale(10)"/>').strokes
    middles = (circle[1:] + circle[:-1]) / 2
    assert np.abs(np.hypot(*(middles - 50).T) - 40).max() < PEN / 40


@pytest.mark.parametrize(
    ("page", "size", "width_mm", "end"),
    [
        ('width="254mm" height="127mm" viewBox="0 0 100 50"', (960, 480), 254, (288, 96)),
        ('width="2in" viewBox="0 0 96 48"', (192, 96), 50.8, (60, 20)),
        ('width="75pt" height="75pt"', (100, 100), 75 * 25.4 / 72, (30, 10)),
        ('width="100%" height="100%" viewBox="5 5 50 40"', (50, 40), None, (25, 5)),
        ('width="200px" height="100px" viewBox="0 0 50 50"', (200, 100), None, (110, 20)),
        (
            'width="200" height="100" viewBox="0 0 50 50" preserveAspectRatio="none"',
            (200, 100),
            None,
            (120, 20),
        ),
        (
            'width="200" height="100" viewBox="0 0 50 50" preserveAspectRatio="xMinYMin slice"',
            (200, 100),
            None,
            (120, 40),
        ),
    ],
)
def test_page_size_units_and_view_box(read, page, size, width_mm, end):
    art = read(LINE, page)
    assert art.source.size == pytest.approx(size)
    assert (art.source.mm_per_pixel and art.source.mm_per_pixel * size[0]) == pytest.approx(width_mm)
    assert art.strokes[0][-1] == pytest.approx(end)


def test_a_file_with_no_page_is_as_large_as_its_ink(read):
    art = read('<rect x="-500" y="900" width="400" height="200"/>', size="")
    assert art.length == pytest.approx(1200)
    assert art.source.size == pytest.approx((400, 200), abs=2)


@pytest.mark.parametrize("dot", ["M5 6z", "M5 6h0", "M5 6L5 6", "M5 6c0 0 0 0 0 0"])
def test_dots_are_kept(read, dot):
    assert read(f'<path d="{dot} M50 50" stroke="black"/>').points == [[[5, 6]]]


def test_use_copies_with_its_own_place_size_and_colour(read):
    art = read(
        '<defs><path id="a" d="M0 0h10"/></defs>'
        '<symbol id="b" viewBox="0 0 1 1"><path d="M0 .5h1"/></symbol>'
        '<use xlink:href="#a" x="5" y="6" stroke="red"/>'
        '<use href="#b" x="20" width="40" height="40" stroke="blue"/>'
    )
    assert art.points == [[[5, 6], [15, 6]], [[20, 20], [60, 20]]]
    assert art.pens == {"red": 1, "blue": 1}


@pytest.mark.parametrize(
    "hidden",
    [
        f'<g display="none">{row(50)}</g>',
        f'<g style="visibility: hidden">{row(50)}</g>',
        f'<g opacity="0">{row(50)}</g>',
        f'<g stroke-opacity="0" fill="none">{row(50)}</g>',
        f'<style>g.off > path {{ display: none }}</style><g class="off">{row(50)}</g>',
        f'<style>#x {{ display: none !important }}</style><g id="x" style="display:inline">{row(50)}</g>',
        f"<defs>{row(50)}</defs><symbol>{row(60)}</symbol><clipPath>{row(70)}</clipPath>",
        f"<switch><foreignObject/><g/>{row(50)}</switch>",
        '<rect width="50" height="50" fill="none"/><text display="none">no</text>',
        layer("% notes", row(50)),
    ],
)
def test_hidden_elements_are_left_out(read, hidden):
    assert read(LINE + hidden).points == [[[10, 10], [30, 10]]]


def test_the_cascade_picks_the_colour(read):
    art = read(
        "<style>path { stroke: red } .a { stroke: rgb(0 0 255) } #b { stroke: currentColor }</style>"
        '<path d="M1 1h5" stroke="green"/><path class="a" d="M1 2h5"/>'
        '<path id="b" class="a" color="green" d="M1 3h5"/><path class="a" style="stroke:#f00" d="M1 4h5"/>'
    )
    assert art.pens == {"red": 2, "blue": 1, "green": 1}


def test_lines_are_cut_at_the_page_and_the_user_is_told(read, caplog):
    art = read('<path d="M50 50H150V60H50 M-10 -10h5" fill="none" stroke="black"/>')
    assert art.points == [[[50, 50], [100, 50]], [[100, 60], [50, 60]]]
    assert "cuts off 2" in caplog.text


def test_a_border_on_the_edge_of_the_page_stays_whole(read, caplog):
    assert read('<rect x="-.01" width="100.02" height="100" fill="none" stroke="red"/>').pens == {"red": 1}
    assert not caplog.text


@given(st.lists(st.tuples(st.floats(-50, 150), st.floats(-50, 150)), min_size=2, max_size=12))
def test_clipping_agrees_with_shapely(corners):
    points = np.array(corners).round(2) + 0.001
    lines = Lines(points, np.arange(len(points)) == 0, np.zeros(len(points), int))
    clipped, _ = clip_to_box(lines, np.array([[0.0, 0], [100, 100]]), 1e-9)
    segments = shapely.linestrings(np.stack([points[:-1], points[1:]], axis=1))
    inside = shapely.length(shapely.intersection(segments, shapely.box(0, 0, 100, 100))).sum()
    assert stroke_lengths(clipped.strokes()).sum() == pytest.approx(inside, abs=1e-6)


def test_clip_paths_nest_and_keep_the_direction(read):
    art = read(
        '<clipPath id="a"><circle cx="50" cy="50" r="20"/></clipPath>'
        '<clipPath id="b"><rect width="50" height="100"/></clipPath>'
        '<g clip-path="url(#a)">'
        '<path d="M90 50H0" transform="translate(10)" clip-path="url(#b)" stroke="red"/></g>'
    )
    (stroke,) = art.strokes
    assert stroke == pytest.approx(np.array([[60, 50], [30, 50]]), abs=0.03)


def test_dashes(read):
    art = read(
        '<path d="M0 5h10" transform="scale(2)" stroke="red" stroke-dasharray="3,1" stroke-dashoffset="1"/>'
    )
    assert [(stroke[0][0], stroke[-1][0]) for stroke in art.points] == [(0, 4), (6, 12), (14, 20)]


@pytest.mark.parametrize(
    ("fill", "options", "shown"),
    [
        ('fill="white"', {}, 60),
        ('fill="white"', {"see_through": True}, 100),
        ('fill="red" fill-opacity=".5"', {}, 100),
        ("", {}, 100),
    ],
)
def test_only_a_stated_opaque_fill_hides_the_line_behind_it(read, caplog, fill, options, shown):
    art = read(
        f'<g stroke="black"><path d="M0 50h100"/><rect x="30" y="30" width="40" height="40" {fill}/></g>',
        **options,
    )
    assert art.length == pytest.approx(160 + shown, abs=0.05)
    assert ("--see-through" in caplog.text) == (shown < 100)


def test_white_shapes_are_drawn_only_where_they_show(read):
    art = read(
        '<rect width="100%" height="100%" fill="#fff"/>'
        '<rect x="10" y="10" width="40" height="40" fill="#000"/>'
        '<rect x="40" y="20" width="30" height="10" fill="#fff"/>'
    )
    assert art.length == pytest.approx(160 + 20, abs=0.1)
    assert list(art.pens) == ["black"]


def test_light_lines_on_a_dark_background_are_drawn_without_it(read):
    art = read(f'<rect width="100" height="100" fill="#111"/>{row(10, "white")}')
    assert (art.points, art.pens) == ([[[10, 10], [30, 10]]], {"black": 1})


@pytest.mark.parametrize(("rule", "hole"), [("evenodd", 0), ("nonzero", 1)])
def test_fills_are_drawn_on_request_by_their_rule(read, rule, hole):
    ring = f'<path d="M10 10h40v40h-40z M20 20h20v20h-20z" fill-rule="{rule}"/>'
    assert read(ring).inked(12, 12, 18, 48) == 0
    art = read(ring, fill=True)
    assert art.inked(12, 12, 18, 48) > 0.9
    assert art.inked(22, 22, 38, 38) == pytest.approx(hole, abs=0.1)
    assert art.bounds == pytest.approx((10, 10, 50, 50))


def test_fills_keep_their_tone_and_spare_what_is_white(read):
    art = read(
        '<rect x="5" y="5" width="40" height="40"/><rect x="50" y="5" width="40" height="40" fill="#c0c0c0"/>'
        '<circle cx="25" cy="25" r="8" fill="white"/><path d="M5 40h40" stroke="white" stroke-width="4"/>',
        fill=True,
    )
    assert art.inked(21, 21, 29, 29) == art.inked(10, 39, 40, 41) == 0
    assert art.inked(55, 10, 85, 40) == pytest.approx(0.25, abs=0.05)


@pytest.mark.parametrize(
    ("pens", "expected"),
    [
        (None, {"black": 3, "red": 2, "blue": 1}),
        ("1", {"black": 6}),
        ("2", {"black": 4, "red": 2}),
        ("navy,orange", {"navy": 4, "orange": 2}),
    ],
)
def test_colours_become_pens(read, pens, expected):
    colours = "black", "red", "#050505", "blue", "#f80000", "black"
    assert read("".join(row(10 + y, colour) for y, colour in enumerate(colours)), pens=pens).pens == expected


def test_a_rainbow_takes_one_pen_unless_asked(read):
    rainbow = "".join(row(10 + step, f"hsl({step * 10},100%,50%)") for step in range(36))
    assert read(rainbow).pens == {"black": 36}
    assert len(read(rainbow, pens="5").pens) == 5


def test_layers_of_one_colour_share_a_pen_unless_numbered_or_asked(read):
    named = layer("sky", row(10)) + layer("sea", row(20))
    assert read(named).pens == {"black": 2}
    assert read(named, pens="red,blue").pens == {"red": 1, "blue": 1}
    assert read(layer("1 fine", row(10)) + layer("2 bold", row(20))).pens == {
        "1 fine": 1,
        "2 bold": 1,
    }


@pytest.mark.parametrize(
    ("labels", "wanted", "rows"),
    [
        (("Sky", "Sea"), "sea", [20, 25]),
        (("Sky", "Sea"), "1, foam", [10, 25]),
        (("2-red", "1-black"), "1", [20, 25]),
    ],
)
def test_chosen_layers_stay_in_their_place(read, labels, wanted, rows):
    body = layer(labels[0], row(10)) + layer(labels[1], row(20) + layer("foam", row(25))) + row(90)
    art = read(body, layers=wanted, crop="ink")
    assert [stroke[0][1] for stroke in art.points] == rows
    assert art.source.size == read(body, crop="ink").source.size


def test_an_unknown_layer_is_refused_with_the_names(read):
    with pytest.raises(RobodrawError, match="no layer 'sun'; choose from 'Sky'"):
        read(layer("Sky", LINE), layers="sun")


def test_crop(read):
    art = read(LINE, crop="20,5,60,25")
    assert art.source.size == (40, 20)
    assert art.points == [[[20, 10], [30, 10]]]


@pytest.mark.parametrize(
    ("body", "told"),
    [
        ('<image href="cat.png" width="9" height="9"/>', "image"),
        ('<use href="other.svg#a"/>', "not in the file"),
        ("<style>@import url(other.css);</style>", "style sheet"),
        ("<foreignObject><video/></foreignObject>", "HTML"),
        ("<flowRoot/>", "flowed text"),
        ('<path d="M1 1h5" marker-end="url(#m)"/>', "markers"),
        ('<path d="M1 1h5" mask="url(#m)"/>', "mask"),
        ('<path d="M1 1h5" filter="blur(2)"/>', "filter"),
        ('<path d="M1 1h5" clip-path="circle(2px)"/>', "CSS shape"),
        ('<path d="M1 1h5" transform="rotate3d(1,1,1,9deg)"/>', "transform"),
        ('<path d="M1 1L5 undefined 7 7 8"/>', "damaged"),
        ('<polyline points="1,1 NaN,NaN 7,7"/>', "damaged"),
        ('<path d="M1 1L1e999 5"/>', "damaged"),
    ],
)
def test_what_cannot_be_drawn_is_named(read, caplog, body, told):
    assert read(LINE + body).points[0] == [[10, 10], [30, 10]]
    assert any(told in record.message and record.levelno == logging.WARNING for record in caplog.records)


@pytest.mark.parametrize(
    ("body", "told"),
    [
        ("", "No ink"),
        (row(500), "No ink"),
        ('<image href="cat.png"/>', "left out: embedded or linked image"),
        ("<g>", "not valid SVG .*line 1"),
        ('<g id="a"><use href="#a"/></g>', "inside itself"),
        ("<g>" * 3000 + "</g>" * 3000, "too deeply"),
        ('<path d="M0 0h1e10" stroke="red" stroke-dasharray="1"/>', "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_files_that_give_no_drawing_say_why(read, body, told):
    with pytest.raises(RobodrawError, match=told):
        read(body)


def test_entities_work_but_none_reads_another_file(read, tmp_path):
    assert read("&line;", prologue=f"<!DOCTYPE svg [<!ENTITY line '{LINE}'>]>").length == 20
    (tmp_path / "other.xml").write_text(LINE)
    with pytest.raises(RobodrawError, match="not valid SVG"):
        read(
            "&line;", prologue=f'<!DOCTYPE svg [<!ENTITY line SYSTEM "{(tmp_path / "other.xml").as_uri()}">]>'
        )


def test_copies_of_copies_are_refused_before_any_is_made(read):
    levels = "".join(f'<g id="n{n + 1}">' + f'<use href="#n{n}"/>' * 10 + "</g>" for n in range(12))
    with pytest.raises(RobodrawError, match="limit of 2,500,000 elements"):
        read(f'<g id="n0">{LINE}</g>{levels}')


@pytest.mark.parametrize("body", [LINE * 60, "&ten;" * 6], ids=["written out", "in entities"])
def test_too_many_elements_are_refused(read, monkeypatch, body):
    monkeypatch.setattr(document, "MAX_ELEMENTS", 50)
    with pytest.raises(RobodrawError, match="limit of 50 elements"):
        read(body, prologue=f"<!DOCTYPE svg [<!ENTITY ten '{LINE * 10}'>]>")


@pytest.mark.parametrize("content", [b"", b"%PDF-1.7\n\xff\x00", b"<html><body/></html>"])
def test_a_file_that_is_no_picture_gets_one_sentence(tmp_path, content):
    (tmp_path / "notes.png").write_bytes(content)
    with pytest.raises(RobodrawError, match=r"notes\.png is not a picture"):
        Read(tmp_path / "notes.png")


@pytest.mark.parametrize(
    ("name", "encode"),
    [
        ("a.svg", lambda text: text.encode("utf-16")),
        ("a.svg", lambda text: text.encode("utf-8-sig")),
        ("a.txt", lambda text: b'\r\n<?xml version="1.0"?>' + text.encode()),
        ("a.svgz", lambda text: gzip.compress(text.encode())),
    ],
)
def test_files_as_people_save_them(tmp_path, name, encode):
    (tmp_path / name).write_bytes(encode(f"<svg {PAGE}>{LINE}</svg>"))
    assert Read(tmp_path / name).points == [[[10, 10], [30, 10]]]
