"""Rules for calls that read files."""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.io.excel._util import maybe_convert_usecols

from etlog._integers import Ints
from etlog._summary import logger
from etlog.pandas import _lines, _names, _skiprows, _text
from etlog.pandas._call import Call, Rule, listed
from etlog.pandas._csv import Csv
from etlog.pandas._file import prepare, prepare_csv, start_read
from etlog.pandas._read import RECORD, Fields, Read, deliver
from etlog.pandas._registry import FRAMES
from etlog.pandas._trail import NotUnderstood


def _consecutive(first: int) -> Callable[[int], tuple[Ints, dict[int, int]]]:
    return lambda count: (np.arange(first, first + count), {})


def _is_whole(call: Call) -> bool:
    return isinstance(call.result, FRAMES) and call.arg("nrows") is None


def _scanning(call: Call, records: Iterator[_lines.Found]) -> Callable[[int], tuple[Ints, dict[int, int]]]:
    """Returns the lines of the rows in turn. Unless pandas stops early, it must have found just as many records."""
    found = _lines.Lines(records)

    def lines(count: int) -> tuple[Ints, dict[int, int]]:
        taken = found.take(count)
        if _is_whole(call) and found.count_rest() > call.arg("skipfooter", 0):
            raise NotUnderstood
        return taken

    return lines


def _header_rows(call: Call) -> list[int]:
    header = call.arg("header", "infer")
    if isinstance(header, str):
        return [0] if call.arg("names") is None or call.name in ("read_excel", "parse") else []
    return listed(header)


def _by_position(read: Read, header: list[str] | None, width: int) -> None:
    """Sets the fields of a file whose columns go by position, whatever the job calls them."""
    named = _names.fields(header or [])

    def field(position: int) -> str | int:
        return named[position] if position < len(named) else position + 1

    positions = _positions_by_label(read.call, header, width)
    every = [field(position) for position in range(max(width, 1))]
    unknown = [own for position, own in enumerate(every) if position not in positions.values()] or every

    def fields_of(label: Any, otherwise: list[str | int]) -> list[str | int]:
        if str(label) in positions:
            return [field(positions[str(label)])]
        numbered = re.fullmatch(r"Unnamed: (\d+)" if header else r"(\d+)", str(label))
        return [field(int(numbered[1]))] if numbered and read.call.arg("names") is None else otherwise

    def fields(labels: Any) -> Fields:
        if header is None and len(labels) == width and read.call.arg("usecols") is None:
            return [[own] for own in every[:width]]
        return [fields_of(label, unknown) for label in labels]

    read.fields = fields
    read.index_fields = lambda names: [fields_of("Unnamed: 0" if name is None else name, every) for name in names]
    if header:
        read.store["header"] = header


def _positions_by_label(call: Call, header: list[str] | None, width: int) -> dict[str, int]:
    """Of several columns with one name, pandas renames all but the first."""
    names, used = listed(call.arg("names")), call.arg("usecols")
    used = maybe_convert_usecols(used) if isinstance(used, str) else used  # a sheet's letters
    positions: Sequence[int] = range(max(len(names), width))
    if names and pd.api.types.is_list_like(used) and len(used) == len(names):
        known = header if header and set(used) <= set(header) else names
        positions = sorted(known.index(column) if isinstance(column, str) else column for column in used)
    labels = [str(label) for label in names or header or ()]
    return dict(reversed(list(zip(labels, positions, strict=True)))) if len(labels) == len(positions) else {}


def read_csv(call: Call) -> None:
    read, path = start_read(call)
    heading = _header_rows(call)
    if not heading and call.arg("names") is None:
        read.fields = lambda labels: [[label + 1] for label in labels]
    try:
        if path:
            _scan_csv(read, path, heading)
    except Exception:
        logger.debug("etlog: cannot find the lines of %s", path, exc_info=True)
        read.loss = call.loss()
    deliver(call, read)


def _scan_csv(read: Read, path: Path, heading: list[int]) -> None:
    call = read.call
    separator = "\t" if call.name == "read_table" else ","
    file = Csv(path, _text.options_for(call.subject, call.arguments), separator, heading)
    widths = file.widths
    _by_position(read, list(file.above[-1].fields) if len(heading) == 1 else None, widths[0])
    if widths[-1] > widths[0] and call.arg("index_col") is not False:
        read.fields = read.index_fields = lambda labels: [list(range(1, widths[-1] + 1))] * len(labels)
    lines = _one_line_each(call, below=file.above[-1].last if file.above else 0)
    if lines is not None:
        read.lines = lambda _: (lines, {})
    else:
        read.lines = _scanning(call, file.rows(is_counted=_is_whole(call) and not call.arg("skipfooter")))


def _one_line_each(call: Call, below: int) -> Ints | None:
    """Returns the lines below the header that are not empty, if they are as many as the rows and so must be theirs."""
    if not call.kept.filled_lines:
        return None
    filled: Ints = call.kept.filled_lines()
    lines = filled[np.searchsorted(filled, below, "right") :]
    return lines if len(lines) == len(call.result) else None


def read_json(call: Call) -> None:
    read, path = start_read(call)
    if path and call.arg("lines"):
        read.lines = _scanning(call, _lines.json_records(path, _text.options_for(call.subject, call.arguments)))
    elif not call.arg("lines"):
        read.keys = read.keys or [RECORD]
    deliver(call, read)


def read_columnar(call: Call) -> None:
    """The n-th row of such a file counts as its line n."""
    read, _ = start_read(call)
    is_one_file = call.kept.stamp or ("://" in call.kept.address and Path(call.kept.address).suffix)
    if is_one_file and not call.arg("filters"):
        read.lines = _consecutive(1)
    else:
        read.loss = call.loss()
    deliver(call, read)


def read_excel(call: Call) -> None:
    whole, path = start_read(call)
    given = call.arg("sheet_name", 0)
    frames = call.result if isinstance(call.result, dict) else {given: call.result}
    try:
        reads = _read_sheets(whole, path, list(frames)) if path else {}
    except Exception:
        logger.debug("etlog: cannot find the rows of %s", path, exc_info=True)
        reads, whole.loss = {}, call.loss()
    for sheet, frame in frames.items():
        reads.get(sheet, whole).start(frame)


def _read_sheets(whole: Read, path: Path, sheets: list[Any]) -> dict[Any, Read]:
    reads = {}
    with pd.ExcelFile(path, engine=whole.call.arg("engine")) as book:
        for sheet in sheets:
            name = sheet if isinstance(sheet, str) else book.sheet_names[sheet]
            reads[sheet] = Read(whole.call, whole.store | {"sheet": name}, [name, path.name])
            reads[sheet].revision = whole.revision
            _scan_sheet(reads[sheet], book, name)
    return reads


def _scan_sheet(read: Read, book: Any, sheet: str) -> None:
    call, heading = read.call, _header_rows(read.call)
    skipped = _skiprows.skipped(call.arg("skiprows"))
    rows = (row + 1 for row in itertools.count() if row not in skipped)
    above = list(itertools.islice(rows, max(heading, default=-1) + 1))
    top = pd.read_excel(
        book, sheet_name=sheet, header=None, nrows=above[-1] if above else 1, dtype=object, na_filter=False
    )
    header = [str(name) for name in top.iloc[-1]] if len(heading) == 1 and len(top) == above[-1] else None
    _by_position(read, header, top.shape[1])
    if len(heading) > 1 or call.arg("comment"):
        read.loss = call.loss()
    else:
        read.lines = lambda count: (np.fromiter(rows, np.int64, count), {})


def read_other(call: Call) -> None:
    read, _ = start_read(call)
    read.loss = call.loss()
    for frame in call.result if isinstance(call.result, list) else [call.result]:
        read.start(frame)


RULES = {
    name: Rule(follow, prepare_csv if follow is read_csv else prepare, always=True)
    for names, follow in [
        ("csv table", read_csv),
        ("json", read_json),
        ("parquet feather orc", read_columnar),
        ("excel", read_excel),
        ("fwf pickle xml html hdf stata sas spss", read_other),
    ]
    for name in map("read_{}".format, names.split())
}
