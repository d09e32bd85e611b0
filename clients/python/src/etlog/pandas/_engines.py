"""How each of `read_csv`'s engines reads one record.

Where an engine has a fault, or pandas' releases differ, nothing is guessed: NotUnderstood is raised.
"""

import csv
import io
import itertools
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas._libs.parsers import STR_NA_VALUES

from etlog.pandas._lines import Doubt
from etlog.pandas._text import CR, Block, Text
from etlog.pandas._trail import NotUnderstood

SPACES = r"\s+"


class Engine(ABC):
    """Its methods take a record's first line, and read any others from the text."""

    def __init__(self, text: Text, options: Mapping[str, Any], separator: str) -> None:
        self._text, self._options, self._separator = text, options, separator
        self._delimiter = separator if len(separator) == 1 else " "
        self._quote = "" if options.get("quoting") == csv.QUOTE_NONE else options.get("quotechar") or '"'
        self._escape, self._comment = options.get("escapechar") or "", options.get("comment") or ""
        self._skips_blanks = bool(options.get("skip_blank_lines", True))
        if separator == self._quote:  # as pandas may guess it
            raise NotUnderstood
        self._dialect: dict[str, Any] = {
            "delimiter": self._delimiter,
            "quotechar": self._quote or None,
            "escapechar": self._escape or None,
            "doublequote": options.get("doublequote", True),
            "quoting": csv.QUOTE_MINIMAL if self._quote else csv.QUOTE_NONE,
            "skipinitialspace": separator == SPACES or options.get("skipinitialspace", False),
        }

    @abstractmethod
    def skip(self, line: str) -> None:
        """Passes over a row that `skiprows` names."""

    @abstractmethod
    def fields(self, line: str, follows_record: bool) -> list[str] | None:
        """Reads a record. A blank line or a comment is none."""

    @abstractmethod
    def sort(self, block: Block) -> tuple[Any, Any]:
        """Marks the lines that need those two methods, and of the others those that are no record."""

    def doubt(self, fields: int, width: int) -> Doubt | None:
        """Says where a record with so many fields may not fare as `on_bad_lines` describes."""
        return None

    def may_differ(self, block: Block, least: int, most: int) -> Any:
        """Marks the lines that may have fewer or more fields. It does not look closely at those that are odd anyway."""
        if len(self._separator.encode()) > 1:
            return True
        delimiters, counts = block.places(self._delimiter)
        if self._quote and self._quote.encode() in block.data:
            quotes, lines = block.places(self._quote)[0], np.repeat(np.arange(len(counts)), counts)
            before = np.searchsorted(quotes, delimiters) - np.searchsorted(quotes, block.starts)[lines]
            counts = np.bincount(lines[before % 2 == 0], minlength=len(counts))
        return (counts + 1 < least) | (counts + 1 > most)

    def _may_leave_quotes_open(self, block: Block) -> Any:
        """A line's quotes close each other if they are even, and every other one starts a field or doubles a quote."""
        if not self._quote or self._quote.encode() not in block.data:
            return False
        quotes, counts = block.places(self._quote)
        lines = np.repeat(np.arange(len(counts)), counts)
        opens = (np.arange(len(quotes)) - (np.cumsum(counts) - counts)[lines]) % 2 == 0
        before, places = block.characters[quotes - 1], quotes - block.starts[lines]
        starts_field = (places == 0) | ((before == ord(self._delimiter)) & (places > 1))
        doubles = (before == ord(self._quote)) & bool(self._dialect["doublequote"])
        found = counts % 2 == 1
        found[lines[opens & ~starts_field & ~doubles]] = True
        return found


class CEngine(Engine):
    def __init__(self, text: Text, options: Mapping[str, Any], separator: str) -> None:
        super().__init__(text, options, separator)
        self._terminator = options.get("lineterminator")
        if self._terminator not in (None, "\n", "\r"):
            raise NotUnderstood
        self._blanks = " \t" if separator == SPACES else " \t".replace(separator, "")

    @cached_property
    def _before_comment(self) -> re.Pattern[str]:
        """What matches a line up to a comment that is outside quotes."""
        delimiter, quote, comment = map(re.escape, (self._delimiter, self._quote, self._comment))
        field = plain = f"[^{delimiter}{comment}]*"
        if self._quote and self._dialect["doublequote"]:  # whatever follows the closing quote is text
            quoted = f"{quote}[^{quote}]*(?:{quote}{quote}[^{quote}]*)*{quote}"
            field = f"(?:{quoted}(?:(?={delimiter})|[^{delimiter}{quote}]{plain})|(?!{quote}){plain})"
        elif self._quote:
            field = f"(?:{quote}[^{quote}]*{quote}|(?!{quote})){plain}"
        if self._dialect["skipinitialspace"]:
            field = f" *(?! ){field}"
        return re.compile(f"(?:{field}{delimiter})*{field}(?={comment})")

    def skip(self, line: str) -> None:
        """In such a row the engine knows only delimiters and quotes, and takes any other first character for text."""
        self._check_start(line, may_be_delimiter=False)
        if line == "\r" and not self._terminator:  # the next line would go with it
            raise NotUnderstood
        start = line if line[0] in f"{self._quote}\r\n" else f"x{line[1:]}"
        lines = map(self._untabbed, itertools.chain([start], self._text))
        dialect: dict[str, Any] = {**self._dialect, "escapechar": None, "skipinitialspace": False}
        next(csv.reader(lines, **dialect))
        self._check_end()

    def fields(self, line: str, follows_record: bool) -> list[str] | None:
        self._check_start(line, may_be_delimiter=follows_record)
        is_blank = not line.strip(self._blanks + "\r\n")
        if is_blank and self._terminator and line.endswith("\r\n"):  # its CR is then a field
            raise NotUnderstood
        is_void = line[0] == self._comment or (is_blank and self._skips_blanks)
        fields = None if is_void else next(csv.reader(self._lines_from(line), **self._dialect))
        self._check_end()
        return fields

    def _check_start(self, line: str, may_be_delimiter: bool) -> None:
        """After a CR alone, the engine mistakes a blank, and a delimiter unless that lies between two records."""
        is_mistaken = line[0] in self._blanks or (line[0] == self._delimiter and not may_be_delimiter)
        if is_mistaken and not self._terminator and self._text.follows_cr():
            raise NotUnderstood

    def _check_end(self) -> None:
        """With `lineterminator`, a line that ends otherwise does not end its record."""
        if self._terminator and self._text.last[-1] in "\r\n".replace(self._terminator, ""):
            raise NotUnderstood

    def _lines_from(self, first: str) -> Iterator[str]:
        """Yields the lines of a record without their comments. All but the first start inside quotes."""
        has_escape = False
        for line in itertools.chain([first], self._text):
            opening = "" if line is first else self._quote
            has_escape |= bool(self._escape) and self._escape in line
            has_comment = bool(self._comment) and self._comment in line
            if has_escape and (has_comment or self._separator == SPACES):
                raise NotUnderstood
            line = self._untabbed(line)
            if has_comment and (found := self._before_comment.match(opening + line)):
                line = found[0].removeprefix(opening)
            yield line.rstrip(" \r\n") if self._separator == SPACES else line

    def _untabbed(self, line: str) -> str:
        return line.replace("\t", " ") if self._separator == SPACES else line

    def sort(self, block: Block) -> tuple[Any, Any]:
        is_comment = np.isin(block.firsts, list(self._comment.encode()))
        is_odd = block.may_be_blank() & ~block.is_empty
        is_odd |= block.holds(self._escape) | (block.holds(self._comment) & ~is_comment)
        if self._terminator:
            is_odd |= (block.ends != ord(self._terminator)) | (block.firsts == CR)
        elif CR in block.data:
            is_odd |= block.is_empty & (block.ends == CR)
            is_odd |= block.follows_cr & np.isin(block.firsts, list(f" \t{self._delimiter}".encode()))
        is_odd |= self._may_leave_quotes_open(block)
        return is_odd, is_comment | (block.is_empty & self._skips_blanks)

    def doubt(self, fields: int, width: int) -> Doubt | None:
        """Its batches are a power of two of rows, with up to a million fields."""
        is_doubtful = fields != width and _takes_width_from_each_batch()
        return Doubt(1 << max(18 - width.bit_length(), 0)) if is_doubtful else None


@cache
def _takes_width_from_each_batch() -> bool:
    """Older releases measure the lines of a batch by its first, and not by the header."""
    with pd.read_csv(io.StringIO("a\n1\n2,3\n"), chunksize=1, on_bad_lines="skip") as chunks:
        return sum(map(len, chunks)) > 1


class PythonEngine(Engine):
    def skip(self, line: str) -> None:
        first = self._text.number
        self._split(line)
        if self._text.number > first:  # some releases count lines, and some records
            raise NotUnderstood

    def fields(self, line: str, follows_record: bool) -> list[str] | None:
        has_bom = self._text.has_bom and self._text.number == 1
        fields = self._before_comment(self._split(line))
        is_blank = len(fields) < 2 and not "".join(fields).strip()
        if has_bom and (is_blank or self._text.number > 1 or self._delimiter in fields[0]):  # it hides a blank or quote
            raise NotUnderstood
        if is_blank and not self._skips_blanks and self._comment and self._comment in line:  # a row, but not at the top
            raise NotUnderstood
        return None if is_blank and self._skips_blanks else fields

    def _split(self, line: str) -> list[str]:
        if len(self._separator) > 1:
            return re.split(self._separator, line.strip())
        return next(csv.reader(itertools.chain([line], self._text), strict=True, **self._dialect))

    def _before_comment(self, fields: list[str]) -> list[str]:
        for position, field in enumerate(fields if self._comment else ()):
            before, comment, _ = field.partition(self._comment)
            if comment and field not in self._missing:
                return fields[:position] + ([before] if before else [])
        return fields

    @cached_property
    def _missing(self) -> set[Any]:
        """The engine sees no comment in what stands for a missing value, such as #N/A."""
        given: Any = self._options.get("na_values")
        has_defaults = self._options.get("keep_default_na", True) and not isinstance(given, dict)
        return {*(given if pd.api.types.is_list_like(given) else [given]), *(STR_NA_VALUES if has_defaults else ())}

    def sort(self, block: Block) -> tuple[Any, Any]:
        is_odd = (block.firsts <= ord(" ")) | (block.firsts > ord("~"))
        is_odd |= block.holds(self._quote + self._escape + self._comment)
        return is_odd & ~block.is_empty, block.is_empty & self._skips_blanks

    def doubt(self, fields: int, width: int) -> Doubt | None:
        may_keep = callable(self._options["on_bad_lines"]) or self._options.get("index_col") is False
        return Doubt(1) if fields > width and may_keep else None


class ArrowEngine(Engine):
    """It leaves out lines with too few fields as well, which shows in the count, since it always reads a whole file."""

    def skip(self, line: str) -> None:
        """It skips by lines, whatever their quotes."""

    def fields(self, line: str, follows_record: bool) -> list[str] | None:
        fields = next(csv.reader(itertools.chain([line], self._text), **self._dialect))
        return fields if fields or not self._skips_blanks else None

    def sort(self, block: Block) -> tuple[Any, Any]:
        return block.holds(self._escape) | self._may_leave_quotes_open(block), block.is_empty & self._skips_blanks


def as_arrow_has_them(options: Mapping[str, Any], heading: list[int]) -> tuple[dict[str, Any], list[int]]:
    """Returns the options and the header's rows that this engine goes by. It finds its header by skipping lines."""
    skiprows = 0 if heading and _forgets_skiprows_for_header() else options.get("skiprows") or 0
    return {**options, "skiprows": skiprows + sum(heading), "doublequote": True}, [0] * len(heading)


@cache
def _forgets_skiprows_for_header() -> bool:
    return len(pd.read_csv(io.BytesIO(b"a\nb\nc\n"), engine="pyarrow", skiprows=1)) > 1
