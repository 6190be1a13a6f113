"""The rows of a CSV file, and the `{column}` fields of a text that they fill in."""

import csv
import io
import itertools
import logging
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from robodraw.core.errors import RobodrawError
from robodraw.core.options.layout import MOST_SHEETS
from robodraw.sources.text.files import read_text

log = logging.getLogger(__name__)

FIELD = re.compile(r"\{\{|\}\}|\{([^{}\n]+)\}")  # a doubled brace stands for a brace
DELIMITERS = ",;\t|"
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
TOTAL = re.compile(r"(grand )?(totals?|totale|totaal|summe|ergebnis):?", re.IGNORECASE)  # under a table
REMEDY = (
    'save it as "CSV UTF-8", or name its --encoding, which for Excel\'s plain CSV is windows-1252 in western'
    " Europe and the Americas, and for its Unicode Text is utf-16"
)
HEADER_WITHIN = 20  # rows; a title and notes may come before the header


@dataclass(frozen=True)
class Row:
    number: int  # as a spreadsheet shows it
    cells: dict[str, str]  # by `_key`, in the order of the text's fields

    @property
    def name(self) -> str:
        first = next((cell for cell in self.cells.values() if cell), "").partition("\n")[0]
        first = "".join(each if each.isprintable() else " " for each in first[:40])
        return f"row {self.number} ({first})" if first else f"row {self.number}"

    def value(self, field: re.Match[str]) -> str:
        if field[1] is None:
            return field[0][0]
        if _key(field[1]) not in self.cells:
            raise RobodrawError(f"The field {field[0]} cannot be filled in; write it in one piece of text.")
        return self.cells[_key(field[1])]

    def fill(self, text: str) -> str:
        """A line that is left blank by its empty cells is dropped, as a second address line often is."""
        lines = [(line, FIELD.sub(self.value, line)) for line in text.split("\n")]
        return "\n".join(
            self._closed_up(line) for line, filled in lines if filled.strip() or not line.strip()
        )

    def _closed_up(self, line: str) -> str:
        """Filled in, with no double space where a cell is empty."""
        filled, parts = "", [*FIELD.finditer(line)]
        for start, field in zip([0, *(part.end() for part in parts)], [*parts, None], strict=True):
            between = line[start : field.start() if field else None]
            if start and (not filled or filled.endswith(" ")):
                between = between.removeprefix(" ")
            filled += between + (self.value(field) if field else "")
        return filled


def fields_in(text: str) -> list[str]:
    return list(dict.fromkeys(field[1] for field in FIELD.finditer(text) if field[1]))


def read_rows(path: Path, fields: list[str], encoding: str) -> list[Row]:
    """The rows under the header that names all of `fields`. Empty rows are skipped."""
    if path.suffix.lower() in WORKBOOKS:
        raise RobodrawError(f'{path.name} is a workbook and not a CSV file; save its sheet as "CSV UTF-8".')
    text = re.sub(r"\Asep=.\n", "", read_text(path, encoding, REMEDY))
    if not text.strip():
        raise RobodrawError(f"{path.name} is empty; give it a header, and a row for each sheet.")
    tables = [_Table(path, text, delimiter, fields) for delimiter in DELIMITERS]
    # One column shows no delimiter, and a comma in it may be part of a name.
    table = max(tables, key=lambda table: (len(table.found), len(table.header) > 1, -table.widest))
    if missing := [field for field in fields if _key(field) not in table.found]:
        header = max((table.header for table in tables), key=len) if not table.found else table.header
        columns = ", ".join(cell for cell in header[:20] if cell) or "none"
        raise RobodrawError(
            f"{path.name} has no column {{{missing[0]}}}; its columns are: {columns}. Change the text or the"
            " header, or write {{ and }} for braces that are no field."
        )
    rows = table.rows()
    if unused := [row for row in rows if not any(row.cells.values())]:
        log.warning(
            "No sheet is made for %s of %s, where all the text's columns are empty.",
            _listed(unused),
            path.name,
        )
        rows = [row for row in rows if any(row.cells.values())]
    if not rows:
        raise RobodrawError(f"{path.name} has no rows under its header; add one for each sheet.")
    if len(rows) > MOST_SHEETS:
        raise RobodrawError(f"{path.name} has over {MOST_SHEETS} rows; split it into smaller files.")
    for field in fields:
        if empty := [row for row in rows if not row.cells[_key(field)]]:
            log.info("{%s} is empty in %s of %s.", field, _listed(empty), path.name)
    return rows


def _listed(rows: list[Row]) -> str:
    more = f" and {len(rows) - 5} more" if len(rows) > 5 else ""
    return f"row{'s' * (len(rows) > 1)} {', '.join(str(row.number) for row in rows[:5])}{more}"


class _Table:
    """The file as it reads with one delimiter."""

    def __init__(self, path: Path, text: str, delimiter: str, fields: list[str]) -> None:
        self._name, self._wanted = path.name, [_key(field) for field in fields]
        self._damage = ""
        records: list[list[str]] = []
        try:
            for record in csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True):
                records.append([_tidy(cell) for cell in record])
        except csv.Error as error:
            self._damage = f"{error}"
        filled = [(number, record) for number, record in enumerate(records, 1) if any(record)]
        starts = filled[:HEADER_WITHIN] or [(0, [])]
        start, self.header = max(starts, key=lambda row: len(self._among(row[1])))
        self.found = self._among(self.header)
        self._body = [
            (number, record) for number, record in filled if number > start and record != self.header
        ]
        self.widest = max((len(record) for _, record in self._body), default=0)
        self.overlong = [number for number, record in self._body if any(record[len(self.header) :])]
        if _ends_in_a_quoted_cell(text, delimiter):
            self._damage = f"a quotation mark in row {len(records)} is never closed"

    def _among(self, cells: Iterable[str]) -> set[str]:
        return set(self._wanted).intersection(map(_key, cells))

    def rows(self) -> list[Row]:
        keys = [_key(cell) for cell in self.header]
        if self._damage:
            raise RobodrawError(f"{self._name} cannot be read, as {self._damage}; save it again as CSV.")
        if twice := [key for key in self._wanted if keys.count(key) > 1]:
            raise RobodrawError(f"{self._name} has two columns named {twice[0]}; rename one of them.")
        if self.overlong:
            raise RobodrawError(
                f"Row {self.overlong[0]} of {self._name} has more cells than the header; put quotation marks"
                " around a cell that holds a comma or a semicolon."
            )
        columns = {key: keys.index(key) for key in self._wanted}
        if max(columns.values()) and (lone := [number for number, record in self._body if len(record) == 1]):
            raise RobodrawError(
                f"Row {lone[0]} of {self._name} is not divided into cells as its header is; mend it, or"
                " delete it if it is a note."
            )
        rows = [
            Row(number, {key: record[at] if at < len(record) else "" for key, at in columns.items()})
            for number, record in self._body
        ]
        last = list(rows[-1].cells.values()) if len(rows) > 1 else []
        if any(map(TOTAL.fullmatch, last)) and sum(any(map(str.isalpha, cell)) for cell in last) == 1:
            raise RobodrawError(
                f"Row {rows[-1].number} of {self._name} looks like the table's total; delete it, or move"
                " it up if it is meant as a sheet."
            )
        return rows


def _ends_in_a_quoted_cell(text: str, delimiter: str) -> bool:
    """The reader takes all the rest of such a file for one cell, and so would swallow one more line."""
    lines = itertools.chain(io.StringIO(text), ["\n", "end"])
    try:
        records: list[list[str]] = [*csv.reader(lines, delimiter=delimiter, skipinitialspace=True)]
    except csv.Error:
        return False
    return records[-1] != ["end"]


def _tidy(cell: str) -> str:
    return "\n".join(line.strip() for line in cell.strip().splitlines())


def _key(name: str) -> str:
    """`First Name`, `first_name` and `FIRSTNAME` are one column."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFC", name)).casefold()
