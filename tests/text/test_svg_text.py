import numpy as np
import pytest

from robodraw import RobodrawError
from tests.text.sheets import box, ink, same, svg


def text(words="H", attributes="", **options):
    return ink(svg(f'<text x="50" y="50" font-size="20" {attributes}>{words}</text>'), **options)


def test_text_is_anchored_and_its_spans_are_placed():
    drawing = text('H<tspan x="50" dy="30">H</tspan>', 'text-anchor="middle"')
    assert len(drawing.strokes) == 6
    assert box(drawing) == pytest.approx((44.92, 36, 55.08, 80), abs=0.05)


@pytest.mark.parametrize(
    ("words", "attributes", "top", "bottom"),
    [
        ("H", 'dominant-baseline="central"', 43, 57),
        ("H", 'dominant-baseline="hanging"', 51, 65),
        ('<tspan baseline-shift="5">H</tspan>', "", 31, 45),
        ("H", 'text-decoration="underline"', 36, 52.4),
        ("H\nH", 'style="white-space:pre;line-height:1.5"', 36, 80),
        ("HH HH", 'style="inline-size:40px;line-height:2"', 36, 90),
    ],
)
def test_baselines_and_lines(words, attributes, top, bottom):
    assert box(text(words, attributes))[1::2] == pytest.approx((top, bottom), abs=0.05)


def test_spacing_and_length():
    def span(attributes):
        return np.ptp(text("III", attributes).bounds[:, 0])

    assert span('letter-spacing="5"') == pytest.approx(span("") + 10)
    assert span('textLength="40"') == pytest.approx(40 - 2 * 1.85, abs=0.05)
    stretched = 'textLength="%d" lengthAdjust="spacingAndGlyphs"'
    assert span(stretched % 40) == pytest.approx(2 * span(stretched % 20))


@pytest.mark.parametrize("attributes", ['rotate="90"', 'writing-mode="tb"'])
def test_turned_letters_lie_on_their_side(attributes):
    assert np.ptp(text("I", attributes).bounds, axis=0) == pytest.approx((14, 0), abs=1e-6)


def test_text_follows_its_path():
    path = '<defs><path id="p" d="M20 50A30 30 0 0 1 80 50"/></defs>'
    words = '<textPath href="#p" startOffset="50%" text-anchor="middle">IIIIIIIIIIIII</textPath>'
    strokes = ink(svg(f'{path}<text font-size="10">{words}</text>')).strokes
    radii = np.array([np.hypot(*(stroke[[0, -1]] - 50).T) for stroke in strokes])
    assert radii == pytest.approx(np.tile((37, 30), (13, 1)), abs=0.1)
    assert strokes[6][0, 0] == pytest.approx(50, abs=0.1)


def test_the_font_follows_the_family_unless_one_is_given(caplog):
    script = text("mum", font="script")
    assert len(script.strokes) == 1
    assert same(script, text("mum", 'font-family="cursive"'))
    assert not caplog.messages
    assert same(script, text("mum", "font-family=\"'No Such Face', cursive\""))
    assert "No Such Face is not installed" in caplog.text
    assert same(text("mum"), text("mum", 'font-family="cursive"', font="print"))


def test_text_size_replaces_the_files_own():
    assert np.ptp(text(text_size="10mm").bounds[:, 1]) == pytest.approx(7)


def test_a_character_that_the_font_lacks_is_refused_unless_it_is_hidden():
    with pytest.raises(RobodrawError, match="lacks 永"):
        text("H永")
    assert same(text(), text('H<tspan display="none">永</tspan>'))
