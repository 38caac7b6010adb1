"""Label tables as people and spreadsheets save them, and CSV that is safe to open in a spreadsheet."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cogarch.errors import CogarchError

MAX_BYTES = 100_000_000
HEADER_LINES = 20  # titles and notes may stand above the header
SEPARATORS = ",;\t|"
_FORMULA = r"'*[=+\-@\t\r]"


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    cells: dict[str, str]  # by the lower-case name of the column, in the file's order

    def __getitem__(self, column: str) -> str:
        return self.cells[column]

    def number(self, column: str) -> float:
        text = self[column].replace("−", "-")
        if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
            raise self.error(f"{column} is {text!r}, where the comma may mark thousands; use a point or none")
        try:
            value = float(text.replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f"{column} must be a number, not {text!r}")
        return value

    def file(self, column: str, folder: Path) -> Path:
        """The path that a cell names under a folder. Names from macOS have their accents written apart."""
        path = folder
        for name in Path(self[column].replace("\\", "/")).parts:
            apart, path = path / unicodedata.normalize("NFD", name), path / name
            with suppress(OSError):  # whoever opens it says what is wrong
                if not path.exists() and apart.exists():
                    path = apart
        return path

    def error(self, message: str) -> CogarchError:
        return CogarchError(f"{self.path}, line {self.line}: {message}")


def read_table(path: str | Path, required: Sequence[str]) -> list[Row]:
    """The rows under the header, which is the first line that names all the `required` columns."""
    path = Path(path)
    text = _text(path)
    records = _records(path, text, _separator(path, text, required))
    header = next(names for _, cells in records if set(required) <= set(names := _names(cells)))
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise CogarchError(f"{path} has two columns named {repeated[0]!r}; rename or remove one")
    while not header[-1]:
        header.pop()
    rows = []
    for line, cells in records:
        if not any(cells) or _names(cells)[: len(header)] == header:
            continue
        padded = cells + [""] * (len(header) - len(cells))
        row = Row(path, line, {name: cell for name, cell in zip(header, padded, strict=False) if name})
        if any(cells[len(header) :]):
            raise row.error("there are more cells than columns; put text that holds the separator in quotes")
        rows.append(row)
    return rows


def write_table(path: str | Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write CSV. Text that a spreadsheet would run gets an apostrophe, which `read_table` takes off."""
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(map(_as_text, header))
        writer.writerows(map(_as_text, row) for row in rows)


def _as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and re.match(_FORMULA, value) else value


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise CogarchError(f"{path} is larger than {MAX_BYTES // 10**6} MB; split the table")
        return unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise CogarchError(f"cannot open the table {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise CogarchError(f'{path} is not UTF-8 text; save it as "CSV UTF-8"') from error


def _separator(path: Path, text: str, required: Sequence[str]) -> str:
    """The separator that reveals the header, so nothing is guessed from the data."""
    for line in text.split("\n", HEADER_LINES)[:HEADER_LINES]:
        for separator in SEPARATORS:
            cells = (cell.strip().strip('"') for cell in line.split(separator))
            if set(required) <= set(_names(cells)):
                return separator
    raise CogarchError(f"{path} needs a header line with the columns {', '.join(required)}")


def _records(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, [re.sub(f"^'(?={_FORMULA})", "", cell.strip()) for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise CogarchError(f"{path}, line {line}: {error}; check the quotes") from error


def _names(cells: Iterable[str]) -> list[str]:
    return [cell.lower() for cell in cells]
