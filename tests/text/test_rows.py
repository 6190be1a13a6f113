import pytest

from robodraw import RobodrawError
from tests.text.sheets import ink, same, saved, sheets, svg

TEMPLATE = "{title} {First Name}\n{flat}\n{street}"
SHEETS = ["Dr Noël\nFlat 2\n1, High St\nLeeds", 'Al "Bo"\n9 Low Rd']
CLEAN = 'title,First Name,flat,street\nDr,Noël,Flat 2,"1, High St\nLeeds"\n,"Al ""Bo""",,9 Low Rd\n'
SEMICOLONS = (
    'title;First Name;flat;street\r\nDr;Noël;Flat 2;"1, High St\nLeeds"\r\n;"Al ""Bo""";;9 Low Rd\r\n'
)


def assert_sheets(plans, texts):
    assert len(plans) == len(texts)
    assert all(same(plan.drawing, ink(text=text)) for plan, text in zip(plans, texts, strict=True))


@pytest.mark.parametrize(
    "table",
    [
        CLEAN,
        "\ufeff" + SEMICOLONS,
        "sep=;\r\n" + SEMICOLONS,
        SEMICOLONS.replace(";", "\t"),
        SEMICOLONS.replace("title;First Name", " TITLE ; first_name"),
        "Guests, 2027;;;\r\n;;;\r\n" + SEMICOLONS.replace("\r\n", ";;\r\n;;;\r\n\r\n"),
        CLEAN.replace("\n", "\r\n").rstrip(),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("Noël", " Noe\u0308l "),
        CLEAN + CLEAN.partition("\n")[0],
        CLEAN.replace("street", "street,guests") + ",,,,0\n",
    ],
)
def test_a_table_as_spreadsheets_save_it_gives_the_same_sheets(table):
    assert_sheets(sheets(text=TEMPLATE, rows=saved("guests.csv", table)), SHEETS)


@pytest.mark.parametrize(("encoding", "delimiter"), [("windows-1252", ";"), ("utf-16", "\t")])
def test_excels_other_formats_give_the_same_sheets_once_their_encoding_is_named(encoding, delimiter):
    table = saved("guests.csv", SEMICOLONS.replace(";", delimiter).encode(encoding))
    assert_sheets(sheets(text=TEMPLATE, rows=table, encoding=encoding), SHEETS)
    with pytest.raises(RobodrawError, match="--encoding cannot be"):
        sheets(text=TEMPLATE, encoding="base64")


def test_a_cell_stays_text():
    cells = ["007", "{name}", "=1+1", r"a\nb", "<b>&amp;", "Ely, Cambs"]
    plans = sheets(text="{name} {{x}}", rows=saved("one.csv", "\n".join(["name", *cells])))
    expected = [ink(saved("plain.txt", cell + " {x}")) for cell in cells]
    assert [same(plan.drawing, plain) for plan, plain in zip(plans, expected, strict=True)] == [True] * 6
    assert plans[0].name == "row 2 (007)"


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("nme,town\nAl,Ely", r"no column \{name\}; its columns are: nme, town"),
        ("name,Name\nAl,Bo", "two columns named name"),
        ("name,town\nAl,Ely\nInn, Bo,Ely", "Row 3 .* more cells"),
        ('name,town\n"Al,Ely\nBo,Ely', "quotation mark in row 2 is never closed"),
        ("town,name\nEly,Al\n1 guest in all", "Row 3 .* not divided"),
        ("name\n\n", "no rows"),
        ("", "is empty"),
        ("name,guests\nAl,2\nBo,1\nTotal,3", "Row 4 .* total"),
        ("name\nNoël".encode("cp1252"), "not UTF-8 text, from line 2; .*CSV UTF-8.*--encoding"),
        ("name\nAl\n永\nBo\n☕", r"row 3 \(永\): The font print lacks 永.* Check row 5 too"),
        ('name\nAl\n"' + "a\n" * 40 + '"', r"row 3 \(a\): The text does not fit on one sheet"),
    ],
)
def test_every_row_is_checked_and_a_fault_is_named(table, cause):
    with pytest.raises(RobodrawError, match=cause):
        sheets(text="{name}", rows=saved("guests.csv", table))


def test_rows_with_no_field_to_fill_are_refused():
    with pytest.raises(RobodrawError, match="nothing to fill in"):
        sheets(text="Dear all", rows=saved("guests.csv", CLEAN))


def test_an_svgs_text_is_filled_in_even_across_spans_and_its_lines_close_up():
    def card(*lines):
        spans = "".join(f'<tspan x="50" y="{30 + 10 * row}">{line}</tspan>' for row, line in enumerate(lines))
        return svg(f'<style>text{{font-size:8px}}</style><text text-anchor="middle">{spans}</text>')

    table = saved("guests.csv", 'name,flat\n"A&B <c>\nEly",\nBo,Flat 2')
    first, second = sheets(card("{na<tspan>me}</tspan>", "{flat}", "UK"), rows=table)
    assert same(first.drawing, ink(card("A&amp;B &lt;c&gt;", "Ely", "UK")))
    assert same(second.drawing, ink(card("Bo", "Flat 2", "UK")))


def test_a_cell_that_runs_off_an_svgs_page_is_refused_and_not_cut():
    table = saved("guests.csv", "name\nAl\n" + "Lighthouses " * 4)
    with pytest.raises(RobodrawError, match=r"row 3 .* off the page"):
        sheets(svg('<text x="10" y="50" font-size="8">{name}</text>'), rows=table)


def test_files_and_copies_are_sheets_in_their_order():
    plans = sheets(saved("a.txt", "I"), saved("b.txt", "II"), copies=2)
    assert [(plan.name, len(plan.drawing.strokes)) for plan in plans] == [("a.txt", 1), ("b.txt", 2)] * 2
    with pytest.raises(RobodrawError, match=r"^c\.txt: The font"):
        sheets("a.txt", saved("c.txt", "永"))


def test_a_remark_on_the_template_is_made_once(caplog):
    page = svg(
        '<text y="50" font-family="No Such Face">{name}</text><image width="9" height="9" href="a.png"/>'
    )
    sheets(page, rows=saved("guests.csv", "name\nAl\nBo\nCy"))
    assert len(caplog.messages) == len(set(caplog.messages)) == 2


def test_trace_writes_a_file_for_each_row(cli, tmp_path):
    assert cli("trace", "--text", TEMPLATE, "--rows", saved("g.csv", CLEAN), "-o", "{row}.gcode").code == 0
    assert sorted(path.name for path in tmp_path.glob("*.gcode")) == ["1.gcode", "2.gcode"]
