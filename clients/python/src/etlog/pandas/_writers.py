"""Rules for calls that end a trail by writing it."""

import io
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from etlog import _revision
from etlog._integers import Ints
from etlog._stores import Dataset
from etlog._summary import logger
from etlog.pandas import _names, _text
from etlog.pandas._call import Call, Rule, listed, positions
from etlog.pandas._read import RECORD
from etlog.pandas._trail import Inputs, NotUnderstood
from etlog.pandas._write import Write

_PATH_ARGUMENTS = ("path_or_buf", "path", "excel_writer", "path_or_buffer", "buf")


@dataclass
class _Column:
    label: Any
    inputs: Inputs
    values: Any


@dataclass
class _File:
    """How a file stood before it was written."""

    address: str | None = None
    is_finished: bool = True
    """The call writes all of it."""
    lines_before: int | None = 0


def _start_sets(call: Call) -> None:
    """The members of groups are sorted while pandas writes."""
    for rows in call.entry.trail.maps() if call.entry else ():
        if rows.sets:
            rows.sets.start()


def _prepare(call: Call) -> None:
    _start_sets(call)
    place: Any = (
        call.args[1]
        if len(call.args) > 1
        else next((call.kwargs[n] for n in _PATH_ARGUMENTS if n in call.kwargs), None)
    )
    file = call.kept = _File()
    try:
        file.address = _names.file(place)
        if isinstance(place, io.StringIO | io.BytesIO) and place is not sys.stdout:
            call.tracker.warn(call.loss().line, f"`{call.name}` into a buffer is not logged: give it the file's path")
        is_open = isinstance(place, io.IOBase | pd.ExcelWriter)
        file.is_finished = not is_open and "a" not in call.kwargs.get("mode", "w")
        if file.address and not file.is_finished and call.name in ("to_csv", "to_json"):
            file.lines_before = None
            if is_open:
                place.flush()
            file.lines_before = call.tracker.lines_in(file.address, _text.options_for(place, call.kwargs))
    except Exception:
        logger.debug("etlog: cannot tell where `%s` writes", call.name, exc_info=True)


def _columns(call: Call, has_index: bool) -> list[_Column]:
    """Returns the columns that are written, after the index levels."""
    frame, trail = call.subject, call.trail_of(call.subject)
    frame = frame.to_frame() if frame.ndim == 1 else frame
    chosen = listed(call.arg("columns"))
    picked = [p for label in chosen for p in positions(frame.columns, label)] if chosen else range(frame.shape[1])
    columns = [_Column(frame.columns[p], trail.columns[p], frame.iloc[:, p]) for p in picked]
    header = call.arg("header")
    if pd.api.types.is_list_like(header):
        for column, label in zip(columns, header, strict=True):
            column.label = label
    if not has_index:
        return columns
    labels = listed(call.arg("index_label") or None) or frame.index.names
    levels = [_Column(label, trail.index[i], frame.index.get_level_values(i)) for i, label in enumerate(labels)]
    return levels + columns


def _log(call: Call, write: Write, columns: list[_Column], fields: list[Any], names: list[str]) -> None:
    """Logs a write by its keys if it has any, or else by the lines that it has, or else whole."""
    values = {str(column.label): column.values for column in columns}
    trail, keys = call.trail_of(call.subject), _names.as_among(call.tracker.keys_for(names) or [], values)
    if keys and set(keys) <= set(values):
        write.keys, write.lines = pd.DataFrame({key: values[key].array for key in keys}), None
    elif keys:
        call.tracker.warn(call.loss().line, f"the keys {keys} are not among the columns that are written")
    if write.lines is not None:  # what is on a line depends on how the rows were sorted
        trail = trail.filtered(trail.order)
    write.fields = [str(field) for field in fields]
    call.tracker.log(write, trail.with_columns(column.inputs for column in columns))


def _file(call: Call, **more: Any) -> tuple[Write, list[str]]:
    file: _File = call.kept
    if file.address is None:  # text or a buffer, so the data leaves pandas
        raise NotUnderstood
    stamp = _revision.stamp(file.address) if file.is_finished else None
    is_replaced = file.is_finished or (file.lines_before == 0 and call.name != "to_excel")
    write = Write(Dataset({"uri": file.address} | more), call.loss().line, is_replaced, stamp and stamp.revision())
    return write, [file.address, file.address.rpartition("/")[2]]


def _on_lines(call: Call, write: Write, above: int, heights: Ints) -> None:
    file: _File = call.kept
    write.may_grow = True
    if file.lines_before is None:
        call.tracker.warn(
            write.line, "rows that are appended to a remote or unfinished file are logged without their lines"
        )
        return
    lasts = np.cumsum(heights) + file.lines_before + above
    write.lines = lasts - heights + 1, lasts
    call.tracker.note_lines(str(file.address), file.lines_before + above + int(heights.sum()))


def _heading(label: Any) -> str:
    return "" if label is None else "/".join(map(str, label)) if isinstance(label, tuple) else str(label)


def _header_lines(call: Call, has_index: bool) -> int:
    levels = 1 if call.columns is None else int(call.columns.nlevels)
    header = call.arg("header", True)
    if pd.api.types.is_list_like(header) or not header or levels == 1:
        return int(header is not False and header is not None and not (pd.api.types.is_integer(header) and not header))
    return levels + (has_index and (call.name == "to_excel" or any(name is not None for name in call.index.names)))


def _has_lines(call: Call, count: int) -> bool:
    """To count a new file's lines is far quicker than to look for breaks in every value."""
    file: _File = call.kept
    stamp = _revision.stamp(str(file.address)) if file.is_finished else None
    return bool(stamp and _text.count(stamp.path, call.arguments) == count)


def to_csv(call: Call) -> None:
    has_index = bool(call.arg("index", True))
    columns = _columns(call, has_index)
    header = [_heading(column.label) for column in columns]
    write, names = _file(call, header=header)
    above = _header_lines(call, has_index)
    above += int(np.sum(_text.breaks(pd.Index(header, dtype=object)))) if above else 0
    heights = np.ones(len(call.index), np.int64)
    if not _has_lines(call, above + len(heights)):
        heights += sum(_text.breaks(column.values) for column in columns)
    if call.arg("lineterminator") in (None, "\n", "\r\n", "\r"):
        _on_lines(call, write, above, heights)
    _log(call, write, columns, _names.fields(header), names)


def to_json(call: Call) -> None:
    write, names = _file(call)
    columns = _columns(call, call.arg("orient") == "table" and call.arg("index") is not False)
    if call.arg("lines"):
        _on_lines(call, write, 0, np.ones(len(call.index), np.int64))
    else:
        write.keys = pd.DataFrame({RECORD: np.arange(1, len(call.index) + 1)})
    _log(call, write, columns, ["index" if column.label is None else column.label for column in columns], names)


def to_columnar(call: Call) -> None:
    write, names = _file(call)
    columns = [column for column in _columns(call, call.arg("index") is not False) if column.label is not None]
    if call.arg("partition_cols"):
        write.is_replaced = False
    else:
        write.lines = (np.arange(1, len(call.index) + 1),) * 2
    _log(call, write, columns, [column.label for column in columns], names)


def to_excel(call: Call) -> None:
    has_index, sheet = bool(call.arg("index", True)), call.arg("sheet_name", "Sheet1")
    columns, left = _columns(call, has_index), call.arg("startcol", 0)
    header = [""] * left + [_heading(column.label) for column in columns]
    write, names = _file(call, sheet=sheet, header=header)
    if call.columns is None or call.columns.nlevels == 1:
        write.lines = (np.arange(len(call.index)) + call.arg("startrow", 0) + _header_lines(call, has_index) + 1,) * 2
    _log(call, write, columns, _names.fields(header)[left:], [sheet, *names])


def to_other(call: Call) -> None:
    write, names = _file(call)
    columns = [column for column in _columns(call, True) if column.label is not None]
    _log(call, write, columns, [column.label for column in columns], names)


def to_sql(call: Call) -> None:
    table, schema = call.arg("name"), call.arg("schema")
    try:
        store = {"uri": _names.database(call.arg("con")), "table": table} | ({"schema": schema} if schema else {})
    except LookupError as error:
        call.tracker.warn(call.loss().line, f"a write is not logged, since {error}")
        return
    columns = _columns(call, bool(call.arg("index", True)))
    for level, column in enumerate(columns):
        if column.label is None:
            column.label = (
                "index" if call.index.nlevels == 1 and "index" not in listed(call.columns) else f"level_{level}"
            )
    write = Write(Dataset(store), call.loss().line, call.arg("if_exists", "fail") != "append")
    _log(call, write, columns, [column.label for column in columns], [f"{schema}.{table}", table])


def _reported(follow: Callable[[Call], None]) -> Callable[[Call], None]:
    """A write that cannot be followed must not go missing in silence."""

    def reporting(call: Call) -> None:
        try:
            follow(call)
        except NotUnderstood:
            raise
        except Exception:
            logger.warning("etlog: %s: `%s` is not logged", call.loss().line, call.name, exc_info=True)

    return reporting


RULES = {
    "to_sql": Rule(_reported(to_sql), _start_sets, always=True),
    **{
        f"to_{name}": Rule(_reported(follow), _prepare, always=True)
        for names, follow in [
            ("csv", to_csv),
            ("json", to_json),
            ("parquet feather orc", to_columnar),
            ("excel", to_excel),
            ("pickle xml stata html", to_other),
        ]
        for name in names.split()
    },
}
