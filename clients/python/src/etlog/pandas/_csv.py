"""Splits a file into records as `read_csv` does with some options."""

import csv
import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from etlog.pandas._call import listed
from etlog.pandas._engines import SPACES, ArrowEngine, CEngine, Engine, PythonEngine, as_arrow_has_them
from etlog.pandas._lines import Found, Record
from etlog.pandas._skiprows import skipped
from etlog.pandas._text import Block, Sort, Text
from etlog.pandas._trail import NotUnderstood

_DIALECT = ("delimiter", "quotechar", "escapechar", "doublequote", "quoting", "skipinitialspace")


class Csv:
    """It starts with the first records, from which pandas works out the columns."""

    def __init__(self, path: Path, options: Mapping[str, Any], separator: str, heading: list[int]) -> None:
        if dialect := options.get("dialect"):
            dialect = csv.get_dialect(dialect) if isinstance(dialect, str) else dialect
            options = {**options, **{name: getattr(dialect, name) for name in _DIALECT}}
        if is_arrow := options.get("engine") == "pyarrow":
            options, heading = as_arrow_has_them(options, heading)
        self._options, self._text, self._skipped = options, Text(path, options), skipped(options.get("skiprows"))
        given = SPACES if options.get("delim_whitespace") else options.get("delimiter") or options.get("sep", separator)
        self._engine = _engine(options, given)(self._text, options, given or self._guess_separator(path))
        self._is_python = isinstance(self._engine, PythonEngine)
        self._row = 0  # the next one, as `skiprows` counts them
        self._last_line = 0  # of the last record
        self.above = self._top(max(heading, default=-1) + 1)
        """The records down to the header's last."""
        self._first = self._top(1)
        self.widths = [len(record.fields) for record in [*self.above[-1:], *self._first]]
        """Of the header and of the first row."""
        self._levels = [self.above[row] for row in heading] if len(heading) > 1 else []
        if self._levels and self._first and self._names_index(self._first[0]):
            self.above, self._first = self.above + self._first, self._top(1)
        top = [*self.above, *self._first][0]
        if not given and top.last > top.first:
            raise NotUnderstood  # pandas takes the line that it guesses from for a whole record
        if is_arrow and self.above and listed(options.get("names")) and top.last > options["skiprows"] + 1:
            raise NotUnderstood  # some releases drop a line for the header that `names` replaces, and some a record

    def _guess_separator(self, path: Path) -> str:
        """pandas guesses it from the first line that it reads."""
        lines = (line for row, line in enumerate(Text(path, self._options)) if row not in self._skipped)
        if comment := self._options.get("comment"):
            lines = (line.partition(comment)[0] for line in lines)
        return csv.Sniffer().sniff(next(filter(None, lines))).delimiter

    def _names_index(self, record: Record) -> bool:
        """Below a header of several rows, one that has no more values than the index has levels holds their names."""
        values = sum(map(bool, record.fields))
        return len(record.fields) == self.widths[0] and self._index_levels() >= max(values, 1)

    def _index_levels(self) -> int:
        index = self._options.get("index_col")
        return 0 if index is False else len(listed(index))

    def _top(self, count: int) -> list[Record]:
        """Reads up to so many records, but none that pandas has yet to ask `skiprows` about."""
        records: list[Record] = []
        while len(records) < count and self._skipped.settled_from(self._row) and (line := next(self._text, None)):
            is_skipped = self._row in self._skipped
            if record := self._read(line):
                records.append(record)
            elif self._is_python and not is_skipped and self._row in self._skipped:
                raise NotUnderstood  # up here, that engine may fail to skip the row after a blank line
        return records

    def rows(self, is_counted: bool) -> Iterator[Found]:
        """Yields the records below the header. `is_counted` says that the caller notices if pandas has more rows."""
        following = self._top(3 if self._levels else 1 if self._is_python else 0)
        if self._has_unclear_top(following):
            raise NotUnderstood
        yield from self._first
        if self._options.get("on_bad_lines", "error") == "error" or self._options.get("usecols") is not None:
            yield from itertools.chain(following, self._rest(self._engine.sort))
        else:
            yield from self._without_bad_lines(following, is_counted)

    def _has_unclear_top(self, following: list[Record]) -> bool:
        """Where the first rows differ in width, an engine may take one for the names of an index, or leave it out."""
        if self._levels:
            return len({len(record.fields) for record in [*self._levels, *self._first, *following]}) > 1
        if not self._is_python:
            return False
        columns, first = len(listed(self._options.get("names"))) or self.widths[0], self.widths[-1]
        names_index = bool(self.above and following) and len(following[0].fields) == columns + first
        return names_index or first > columns + self._index_levels() > columns

    def _without_bad_lines(self, following: list[Record], is_counted: bool) -> Iterator[Found]:
        width = max(*self.widths, len(listed(self._options.get("names"))))
        least = width if not is_counted and self._engine.doubt(0, width) else 0

        def sort(block: Block) -> tuple[Any, Any]:
            is_odd, is_void = self._engine.sort(block)
            return is_odd | (self._engine.may_differ(block, least, width) & ~is_void), is_void

        for found in itertools.chain(following, self._rest(sort)):
            fields = len(found.fields) if isinstance(found, Record) else width
            if not is_counted and (doubt := self._engine.doubt(fields, width)):
                yield doubt
            if fields <= width:
                yield found

    def _rest(self, sort: Sort) -> Iterator[Found]:
        while True:
            offset = self._text.number + 1 - self._row
            lines = self._skipped.drop(self._text.pass_plain(sort, self._skipped.settled_from(self._row)), offset)
            self._row = self._text.number + 1 - offset
            if len(lines):
                self._last_line = lines[-1]
                yield lines
            if not (line := next(self._text, None)):
                return
            if record := self._read(line):
                yield record

    def _read(self, line: str) -> Record | None:
        """Reads the row that starts with a line."""
        first, is_skipped = self._text.number, self._row in self._skipped
        self._row += 1
        if is_skipped:
            self._engine.skip(line)
            return None
        fields = self._engine.fields(line, follows_record=self._last_line == first - 1)
        if fields is None:
            return None
        self._last_line = self._text.number
        return Record(first, self._last_line, fields)


def _engine(options: Mapping[str, Any], separator: str | None) -> type[Engine]:
    """pandas falls back to Python for the options that its engine in C lacks."""
    if options.get("engine") == "pyarrow":
        return ArrowEngine
    is_simple = separator == SPACES or len((separator or "").encode()) == 1
    fits_c = is_simple and (options.get("quotechar") or "").isascii() and not options.get("skipfooter")
    return CEngine if fits_c and options.get("engine") != "python" else PythonEngine
