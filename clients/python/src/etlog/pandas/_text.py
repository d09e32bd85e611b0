"""The lines of a text file. A line ends with LF, CRLF or CR."""

import codecs
import gzip
import io
import re
import sys
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pandas.io.common import get_handle

from etlog._integers import Ints
from etlog.pandas._trail import NotUnderstood

_BREAK = re.compile(r"\r\n?|\n")
_UNDECODED = "\ufffd".encode()
_UNDECODED_START = re.compile(rb"""(?:\A|[\r\n])[ \t]*%b(?!\w)|\W%b["']""" % (_UNDECODED, _UNDECODED))
_PIECE = 1 << 19  # bytes, so that a block's arrays stay in the processor's cache
LF, CR = b"\n\r"


def options_for(place: Any, options: Mapping[str, Any]) -> Mapping[str, Any]:
    """A file that the job has opened has its own encoding and compression."""
    if isinstance(place, io.TextIOWrapper):
        return options_for(place.buffer, {**options, "encoding": place.encoding})
    return {**options, "compression": "gzip"} if isinstance(place, gzip.GzipFile) else options


def _pieces(path: Path, options: Mapping[str, Any]) -> Iterator[bytes]:
    """Yields a file as UTF-8. One that claims to be so is not checked, which would take as long as all the rest."""
    encoding, compression = options.get("encoding") or "utf-8", options.get("compression", "infer")
    is_recoded = codecs.lookup(encoding).name != "utf-8" or options.get("encoding_errors") == "ignore"
    mode = "r" if is_recoded else "rb"
    with get_handle(
        path, mode, encoding=encoding, compression=compression, errors="replace", is_text=is_recoded
    ) as handles:
        while piece := handles.handle.read(_PIECE):
            yield piece.encode(errors="replace") if is_recoded else piece


def _blocks(path: Path, options: Mapping[str, Any]) -> Iterator[bytes]:
    """Yields whole lines as UTF-8."""
    held: list[bytes | memoryview] = []
    for piece in _pieces(path, options):
        stop = (piece.rfind(LF) + 1) or (piece.rfind(CR, 0, -1) + 1)  # a CR at the end may be half of a CRLF
        if stop:
            yield b"".join([*held, memoryview(piece)[:stop]])
            held = []
        held.append(piece[stop:])
    if rest := b"".join(held):
        yield rest


def _ends(data: bytes) -> Any:
    """Marks the last byte of each line."""
    characters = np.frombuffer(data, np.uint8)
    ends = characters == LF
    if CR in data:
        ends[:-1] |= (characters[:-1] == CR) & ~ends[1:]
    ends[-1:] = True
    return ends


def count(path: Path, options: Mapping[str, Any]) -> int:
    """Returns how many lines a file has."""
    return sum(int(np.count_nonzero(_ends(data))) for data in _blocks(path, options))


def filled_lines(path: Path, options: Mapping[str, Any]) -> Ints:
    """Returns the numbers of the lines that are not empty."""
    masks = []
    for data in _blocks(path, options):
        characters, ends = np.frombuffer(data, np.uint8), _ends(data)
        may_have_empty = data[0] <= CR or (ends[:-1] & (characters[1:] <= CR)).any()
        masks.append(~Block(data, LF).is_empty if may_have_empty else np.ones(np.count_nonzero(ends), bool))
    return np.flatnonzero(np.concatenate([[False], *masks]))


class Block:
    """Some whole lines as UTF-8. Its arrays have an entry for each line."""

    def __init__(self, data: bytes, end_before: int) -> None:
        self.data, self._end_before = data, end_before
        self.characters = np.frombuffer(data, np.uint8)
        self.stops = np.flatnonzero(_ends(data)) + 1
        self.starts = np.concatenate([[0], self.stops])[:-1]

    @cached_property
    def firsts(self) -> Any:
        return self.characters[self.starts]

    @cached_property
    def ends(self) -> Any:
        """The last byte, which is LF for CRLF."""
        return self.characters[self.stops - 1]

    @cached_property
    def follows_cr(self) -> Any:
        return np.concatenate([[self._end_before == CR], self.ends[:-1] == CR])

    @cached_property
    def is_empty(self) -> Any:
        return (self.firsts == LF) | (self.firsts == CR)

    def may_be_blank(self) -> Any:
        """Marks the lines that have nothing but ASCII's white space at both ends."""
        found = self.firsts <= ord(" ")
        lasts = self.stops[found] - 1
        for end in LF, CR:
            lasts -= self.characters[lasts] == end
        found[found] = self.characters[lasts] <= ord(" ")
        return found | self.is_empty

    def places(self, character: str) -> tuple[Ints, Ints]:
        """Returns where a character's first byte is, and how often it is in each line."""
        byte = character.encode()[0]
        if byte not in self.data:
            return np.zeros(0, np.int64), np.zeros(len(self.starts), np.int64)
        places = np.flatnonzero(self.characters == byte)
        return places, np.diff(np.searchsorted(places, self.stops), prepend=0)

    def holds(self, characters: str) -> Any:
        """Marks the lines that may hold any of some characters."""
        found = np.zeros(len(self.starts), bool)
        for character in characters:
            if character.encode() in self.data:
                found |= self.places(character)[1] > 0
        return found


Sort = Callable[[Block], tuple[Any, Any]]
"""Marks the odd lines, which must be looked at, and those that hold no record. Any other is one whole record."""


class Text(Iterator[str]):
    """Gives a file's lines one by one, with their ends, or passes over many at once."""

    def __init__(self, path: Path, options: Mapping[str, Any]) -> None:
        self.number = 0
        """Of the last line that was given or passed."""
        self.last = ""
        """The last line that was given."""
        self._blocks = _blocks(path, options)
        self._drops_undecoded = options.get("encoding_errors") == "ignore"
        first = next(self._blocks, b"")
        self.has_bom = first.startswith(codecs.BOM_UTF8)
        self._start(Block(first.removeprefix(codecs.BOM_UTF8), LF))

    def _start(self, block: Block) -> None:
        if self._drops_undecoded and _UNDECODED in block.data and _UNDECODED_START.search(block.data):
            raise NotUnderstood  # pandas drops such bytes before or after it looks for blank lines, comments and quotes
        self._block, self._next = block, 0
        self._odd: list[int] = []  # positions in the block, followed by its length

    def _has_more(self) -> bool:
        if self._next == len(self._block.starts) and (data := next(self._blocks, None)):
            self._start(Block(data, self._block.ends[-1]))
        return self._next < len(self._block.starts)

    def __next__(self) -> str:
        if not self._has_more():
            raise StopIteration
        start, stop = self._block.starts[self._next], self._block.stops[self._next]
        self.last = self._block.data[start:stop].decode(errors="replace")
        self._next += 1
        self.number += 1
        return self.last

    def follows_cr(self) -> bool:
        """Returns whether the line before the last one given ends with CR alone."""
        return bool(self._block.follows_cr[self._next - 1])

    def pass_plain(self, sort: Sort, most: int = sys.maxsize) -> Ints:
        """Passes over some of the lines before the next odd one, and returns the numbers of those with a record."""
        if not self._has_more():
            return np.zeros(0, np.int64)
        if not self._odd:
            is_odd, is_void = sort(self._block)
            self._odd = [*np.flatnonzero(is_odd).tolist(), len(is_odd)]
            self._has_record = ~is_void
        passed = min(self._odd[bisect_left(self._odd, self._next)] - self._next, most)
        numbers: Ints = self._has_record[self._next : self._next + passed].nonzero()[0] + (self.number + 1)
        self._next += passed
        self.number += passed
        return numbers


def breaks(values: Any) -> Any:
    """Returns how many line breaks each value of a series or index holds as text."""
    if values.dtype.kind not in "OU":
        return 0
    texts = list(map(str, values.tolist()))
    joined = "".join(texts)
    if "\n" not in joined and "\r" not in joined:
        return 0
    return np.fromiter((len(_BREAK.findall(text)) for text in texts), np.int64)
