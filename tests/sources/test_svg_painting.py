"""Markers, patterns, masks and the rest of what a viewer paints, and how shapes hide each other."""

import numpy as np
import pytest
import shapely
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from robodraw.core.errors import RobodrawError
from tests.sources.test_svg import LINE, layer, read, row  # noqa: F401 (`read` is a fixture)

# ruff: noqa: F811, E501
ACROSS = 'd="M0 50H100" fill="none" stroke="black"'
TICK = '<path d="M0 0h-4" stroke="context-stroke"/>'


def marker(more="", content=TICK):
    return f'<marker id="m" markerUnits="userSpaceOnUse" overflow="visible" {more}>{content}</marker>'


@pytest.mark.parametrize(
    ("orient", "path", "ticks"),
    [
        ("auto", 'd="M10 10V30" marker-end="url(#m)"', [[[10, 30], [10, 26]]]),
        ("auto-start-reverse", 'd="M10 10H30" marker-start="url(#m)"', [[[10, 10], [14, 10]]]),
        ("90", 'd="M10 10H20H30" marker-mid="url(#m)"', [[[20, 10], [20, 6]]]),
        ("auto", 'd="M10 10L20 20L30 10" marker-mid="url(#m)"', [[[20, 20], [16, 20]]]),
        (
            "auto",
            'd="M10 50A20 20 0 0 1 50 50" style="marker:url(#m)"',
            [[[10, 50], [10, 54]], [[50, 50], [50, 46]]],
        ),
    ],
)
def test_markers_stand_on_the_vertices_in_the_lines_colour(read, orient, path, ticks):
    art = read(marker(f'orient="{orient}"') + f'<path {path} fill="none" stroke="red"/>')
    assert (art.points[1:], list(art.pens)) == (ticks, ["red"])


def test_a_marker_is_scaled_by_the_stroke_and_cut_to_its_box(read):
    art = read(
        '<marker id="m" viewBox="0 0 10 10" refY="5" markerWidth="2" markerHeight="2">'
        '<path d="M0 5h99" stroke="black"/></marker>'
        '<path d="M10 10V30" stroke="black" stroke-width="3" marker-end="url(#m)"/>'
    )
    assert art.points[1] == [[10, 30], [16, 30]]


@pytest.mark.parametrize(
    ("pattern", "content", "strokes", "length"),
    [
        ('width="10" height="10" patternUnits="userSpaceOnUse"', '<path d="M0 5H10" stroke="red"/>', 4, 160),
        ('width=".5" height="25%"', '<path d="M0 5H99" stroke="red"/>', 4, 160),
        ('width=".5" height=".5" viewBox="0 0 2 2"', '<path d="M1 0V2" stroke="red"/>', 2, 80),
        ('href="#t" patternTransform="rotate(45 30 30)"', "", 5, 162.84),
        (
            'width="20" height="8" patternUnits="userSpaceOnUse" x="15"',
            '<rect width="5" height="8"/>',
            2,
            180,
        ),
    ],
)
def test_a_pattern_fills_its_shape_with_lines_that_join_across_tiles(read, pattern, content, strokes, length):
    template = '<pattern id="t" width="10" height="10" patternUnits="userSpaceOnUse"><path d="M0 0H10" stroke="red"/></pattern>'
    art = read(
        f'{template}<pattern id="p" {pattern}>{content}</pattern>'
        '<rect x="10" y="10" width="40" height="40" fill="url(#p)"/>'
    )
    assert art.length == pytest.approx(length, abs=0.3)
    assert "rect" in content or len(art.strokes) == strokes


@pytest.mark.parametrize(
    ("definition", "use", "spans"),
    [
        ('<mask id="w" {}><circle cx="50" cy="50" r="20" fill="white"/></mask>', "mask", [(30, 70)]),
        ('<mask id="w" {} mask-type="alpha"><rect x="10" width="9" height="99"/></mask>', "mask", [(10, 19)]),
        (
            '<mask id="w" {}><rect width="99" height="99" fill="#fff"/><rect x="9" width="9" height="99"/></mask>',
            "mask",
            [(0, 9), (18, 99)],
        ),
        ('<mask id="w" {}><path d="M40 0V99" stroke="#fff" stroke-width="8"/></mask>', "mask", [(36, 44)]),
        (
            '<clipPath id="w" clipPathUnits="objectBoundingBox"><rect x=".2" width=".3" height="1"/></clipPath>',
            "clip-path",
            [(20, 50)],
        ),
        (
            '<clipPath id="a"><rect x="40" width="60" height="99"/></clipPath><clipPath id="w"><rect width="60" height="99" clip-path="url(#a)"/></clipPath>',
            "clip-path",
            [(40, 60)],
        ),
    ],
)
def test_masks_and_clips_let_through_what_a_viewer_shows(read, caplog, definition, use, spans):
    body = f'<g {use}="url(#w)"><path {ACROSS}/><rect width="9" height="99" fill="none"/></g>'
    art = read(definition.format('maskUnits="userSpaceOnUse"') + body)
    assert np.array(art.points)[:, :, 0] == pytest.approx(np.array(spans), abs=0.02)
    assert not caplog.text


def test_a_fill_that_is_cut_to_a_shape_gets_that_shapes_outline(read):
    art = read(
        '<clipPath id="w"><circle cx="50" cy="50" r="9"/></clipPath><rect width="90" height="90" clip-path="url(#w)"/>'
    )
    assert art.length == pytest.approx(18 * np.pi, abs=0.05)


@pytest.mark.parametrize(
    "paint",
    [
        "light-dark(rgb(255, 0, 0), var(--night, #fff))",
        "var(--ink)",
        "var(--none, var(--ink, blue))",
        "var(--none, rgb(255 0 0))",
        "oklch(0.63 0.26 29)",
        "url(#none) red",
        "no-colour",
    ],
)
def test_modern_colours(read, paint):
    sheet = "<style>@media screen { :root { --ink: #f00 } } @media print { :root { --ink: blue } }</style>"
    around = "red" if paint == "no-colour" else "green"
    assert read(f'{sheet}<g stroke="{around}"><path d="M1 1h9" style="stroke: {paint}"/></g>').pens == {
        "red": 1
    }


@pytest.mark.parametrize(
    ("shape", "length"),
    [
        ('<path d="M10 50H90" stroke-dasharray="10% 10%"/>', 40),
        ('<path d="M10 50H90" stroke-dasharray="1 3" pathLength="4"/>', 20),
        ('<line x2="2em" y1="5vh" y2="5" font-size="10"/>', 20),
        ('<rect style="width:10px;height:5px"/>', 30),
        ('<path d="M1 1h9"/><rect width="50" height="50" stroke-width="0"/>', 9),
    ],
)
def test_relative_units_and_strokes_of_no_width(read, shape, length):
    assert read(f'<g fill="none" stroke="black">{shape}</g>').length == pytest.approx(length)


@pytest.mark.parametrize(
    "background",
    [
        '<rect width="100" height="100" fill="#f5f4ef" stroke="#f5f4ef"/>',
        '<rect width="100" height="100" fill="#222"/><rect width="100" height="100" rx="4" fill="#cde"/>',
        '<clipPath id="c"><rect width="100" height="100"/></clipPath><path d="M0 0H100V100H0Z" fill="pink" clip-path="url(#c)"/>',
    ],
)
def test_a_background_is_the_paper(read, background):
    assert read(background + LINE).points == [[[10, 10], [30, 10]]]


def test_an_html_label_is_written_whole_where_its_stand_in_is(read):
    html = '<foreignObject width="100%" height="100%"><div xmlns="http://www.w3.org/1999/xhtml">II<br/>II</div></foreignObject>'
    art = read(f'<switch>{html}<text x="50" y="50" font-size="10" text-anchor="middle">I...</text></switch>')
    assert len(art.strokes) == 4 * len(read('<text y="50">I</text>').strokes)
    assert art.bounds.reshape(2, 2).mean(axis=0) == pytest.approx((50, 46.5), abs=2)


def test_a_label_with_a_background_hides_the_line_behind_it(read):
    html = '<div style="background-color: #fff; text-align: center; vertical-align: middle">yes</div>'
    art = read(f'<path {ACROSS}/><foreignObject width="100" height="100">{html}</foreignObject>')
    (_, left), (right, _) = art.points[:2]
    assert 30 < left[0] < 45 < 55 < right[0] < 70


def test_layers_are_found_inside_a_wrapper(read):
    body = f'<g id="all"><g><g id="sky">{row(10)}</g><g id="sea">{row(50)}</g></g></g>'
    assert read(body, layers="sea").points == read(body, layers="2").points == [[[10, 50], [30, 50]]]
    assert len(read(body, layers="all").strokes) == 2


def test_a_pen_is_named_by_its_layer_if_that_says_anything(read):
    assert list(read(layer("gold gel", row(10, "orange")) + layer("Layer 2", row(20, "blue"))).pens) == [
        "gold gel (orange)",
        "blue",
    ]


def test_pages_are_named_and_one_can_be_chosen(read, caplog):
    body = (
        '<namedview><inkscape:page width="100" height="100"/>'
        '<inkscape:page x="110" y="5" width="50" height="60" inkscape:label="Back"/></namedview>'
        f'{LINE}<path d="M120 10H150" stroke="black"/>'
    )
    assert read(body).points == [[[10, 10], [30, 10]]]
    assert "1, 2 'Back'" in caplog.text and "enlarge" not in caplog.text
    back = read(body, page="back")
    assert (back.source.size, back.points) == ((50, 60), [[[10, 5], [40, 5]]])
    with pytest.raises(RobodrawError, match="no page '3'"):
        read(body, page=3)


def polygon(points, paint):
    return f'<polygon points="{" ".join(f"{x},{y}" for x, y in points)}" {paint}/>'


@settings(max_examples=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(seed=st.integers(0, 2**32))
def test_hiding_agrees_with_shapely(read, seed):
    random = np.random.default_rng(seed)
    shapes = [
        random.uniform(1, 99, (random.integers(3, 30), 2)).round(3) for _ in range(random.integers(2, 7))
    ]
    art = read(
        "".join(polygon(points, 'fill="white" stroke="black" fill-rule="evenodd"') for points in shapes)
    )
    areas = [shapely.make_valid(shapely.Polygon(points)) for points in shapes]
    shown = [
        shapely.LinearRing(points).difference(shapely.union_all([shapely.Polygon(), *areas[i + 1 :]]))
        for i, points in enumerate(shapes)
    ]
    assert art.length == pytest.approx(shapely.length(shown).sum(), rel=0.01)


def test_a_line_along_the_edge_of_a_cover_stays_whole(read):
    art = read(
        f'<g stroke="black"><path {ACROSS}/><rect x="20" y="50" width="9" height="9" fill="white"/></g>'
    )
    assert art.points[0] == [[0, 50], [100, 50]]


def test_thousands_of_circles_hide_each_other(read):
    centres = np.random.default_rng(0).uniform(10, 90, (2000, 2)).round(3)
    art = read("".join(f'<circle cx="{x}" cy="{y}" r="8" fill="white" stroke="black"/>' for x, y in centres))
    rim, shown = 8 * np.exp(2j * np.pi * np.arange(64) / 64), 0.0
    for index, centre in enumerate(spots := centres @ (1, 1j)):
        above = spots[index + 1 :][np.abs(spots[index + 1 :] - centre) < 16]
        shown += 16 * np.pi * np.mean((np.abs(centre + rim - above[:, None]) > 8).all(axis=0))
    assert art.length == pytest.approx(shown, rel=0.02)


def test_a_tangled_outline_is_filled_by_its_rule(read):
    angles = np.arange(401) * 2 * np.pi * 150 / 401
    star = (50 + 45 * np.stack([np.cos(angles), np.sin(angles)], axis=1)).round(3)
    assert read(polygon(star, ""), fill=True).inked(45, 45, 55, 55) > 0.9
