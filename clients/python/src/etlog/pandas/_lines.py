"""Finds the lines that a file's records are on. A line ends with LF, CRLF or CR."""

import csv
import itertools
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.io.common import get_handle

from etlog.pandas._rowmap import Ints
from etlog.pandas._trail import NotUnderstood

_BREAK = re.compile(r"\r\n?|\n")


class Record(NamedTuple):
    first: int
    last: int
    text: str


@contextmanager
def _opened(path: Path, options: Mapping[str, Any], is_text: bool = True) -> Iterator[IO[Any]]:
    encoding = options.get("encoding") or "utf-8"
    if encoding.lower().replace("-", "") == "utf8":
        encoding = "utf-8-sig"
    compression = options.get("compression", "infer")
    with get_handle(
        path, "r" if is_text else "rb", encoding=encoding, compression=compression, errors="replace", is_text=is_text
    ) as handles:
        yield handles.handle


def count(path: Path, options: Mapping[str, Any]) -> int:
    """Returns how many lines a file has."""
    is_wide = re.search("16|32", options.get("encoding") or "")
    with _opened(path, options, is_text=bool(is_wide)) as file:
        if is_wide:
            return sum(1 for _ in file)
        lines, last = 0, b"\n"
        while block := file.read(1 << 20):
            lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            if b"\r" in block:
                lines += block.count(b"\r") - block.count(b"\r\n")
            lines -= last == b"\r" and block.startswith(b"\n")
            last = block[-1:]
        return lines + (last not in b"\r\n")


def json_records(path: Path, options: Mapping[str, Any]) -> Iterator[Record]:
    with _opened(path, options) as file:
        yield from (Record(number, number, "") for number, line in enumerate(file, 1) if line.strip())


class Csv:
    """Splits a file into records as `read_csv` does with some options."""

    def __init__(self, path: Path, options: Mapping[str, Any], separator: str) -> None:
        if options.get("dialect") or options.get("lineterminator") not in (None, "\n", "\r"):
            raise NotUnderstood
        self._path, self._options = path, options
        separator = options.get("delimiter") or options.get("sep", separator)
        if separator is None:  # pandas then guesses it from the first line
            with _opened(path, options) as file:
                separator = csv.Sniffer().sniff(file.readline()).delimiter
        self._is_spaced = separator == r"\s+" or bool(options.get("delim_whitespace"))
        self._pattern = separator if len(separator) > 1 and not self._is_spaced else None
        self.delimiter = " " if self._is_spaced or self._pattern else separator
        self._dialect = {
            "delimiter": self.delimiter,
            "quotechar": options.get("quotechar") or '"',
            "escapechar": options.get("escapechar"),
            "doublequote": options.get("doublequote", True),
            "quoting": csv.QUOTE_NONE if options.get("quoting") == csv.QUOTE_NONE else csv.QUOTE_MINIMAL,
            "skipinitialspace": self._is_spaced or options.get("skipinitialspace", False),
        }

    def fields(self, record: Record) -> list[str]:
        text, comment = record.text, self._options.get("comment")
        if comment and self._dialect["quotechar"] not in text.partition(comment)[0]:
            text = text.partition(comment)[0]
        if self._pattern:
            return re.split(self._pattern, text.strip())
        text = text.strip().replace("\t", " ") if self._is_spaced else text
        return next(csv.reader([text], **self._dialect), [])

    def records(self) -> Iterator[Record]:
        """Yields all that are not skipped, with the header."""
        is_skipped, comment = skipper(self._options.get("skiprows")), self._options.get("comment")
        blanks = " \t\r\n" if self._is_spaced else " \t\r\n".replace(self.delimiter, "")
        skips_blanks = self._options.get("skip_blank_lines", True)
        quote, escape = self._dialect["quotechar"], self._dialect["escapechar"]
        with _opened(self._path, self._options) as file:
            last = 0
            for row, text in enumerate(file):
                first = last = last + 1
                if comment and text.startswith(comment):
                    continue
                if not self._pattern and (quote in text or (escape and escape in text)):
                    reader = csv.reader(itertools.chain([text], file), **self._dialect)
                    next(reader, None)
                    last += reader.line_num - 1
                if not is_skipped(row) and (text.strip(blanks) or not skips_blanks):
                    yield Record(first, last, text)


def skipper(skiprows: Any) -> Callable[[int], bool]:
    if callable(skiprows):
        return skiprows  # type: ignore[no-any-return]
    if pd.api.types.is_list_like(skiprows):
        return frozenset(skiprows).__contains__
    return range(skiprows or 0).__contains__


def spans(records: Iterator[Record]) -> tuple[Ints, dict[int, int]]:
    """Returns the first line of each record, and by those the last lines of the records that have several."""
    lasts = {}

    def first(record: Record) -> int:
        if record.last > record.first:
            lasts[record.first] = record.last
        return record.first

    return np.fromiter(map(first, records), np.int64), lasts


def breaks(values: Any) -> Any:
    """Returns how many line breaks each value of a series or index holds as text."""
    if values.dtype.kind != "O":
        return 0
    texts = list(map(str, values.tolist()))
    joined = "".join(texts)
    if "\n" not in joined and "\r" not in joined:
        return 0
    return np.fromiter((len(_BREAK.findall(text)) for text in texts), np.int64)
