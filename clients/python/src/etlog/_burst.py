"""Rows that a job logs one after another, which leave as one transaction."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from etlog import _each
from etlog._form import Form, Rows
from etlog._outbox import Outbox

MAX_ROWS = 10_000

Shape: TypeAlias = tuple[Any, ...] | type[int]
"""The names of a record's key columns, or `int` for a line."""


class Burst:
    """The rows have one shape and consecutive ordinals. Each is its time, and then values that cannot change."""

    def __init__(self, head: str, form: Form, shapes: tuple[Shape, Shape], ordinal: int) -> None:
        self.shapes = shapes
        self.rows: list[tuple[Any, ...]] = []
        self._head, self._form, self._ordinal = head, form, ordinal

    def transactions(self, outbox: Outbox) -> Iterator[tuple[str, int]]:
        rows = self.rows.copy()
        if not rows:
            return iter(())
        columns = zip(*rows, strict=True)
        times = next(columns)
        source, target = (_side(shape, columns) for shape in self.shapes)
        return transactions(self._head, self._ordinal, self._form.each([source], target, times), outbox)


def transactions(head: str, first: int, writes: Iterable[Rows], outbox: Outbox) -> Iterator[tuple[str, int]]:
    """Yields each transaction with the number of its rows. They start with `head`, and at the ordinal `first`.

    The parts of one write share a time and an ordinal, so that none replaces another.
    """
    for rows in writes:
        if rows.error:
            yield outbox.reject_for_error(rows.error, first + rows.start), 1
        for members in rows.parts:
            yield f'{head},"ordinal":{first + rows.start},{members}}}', rows.size


def _side(shape: Shape, columns: Iterator[_each.Column]) -> _each.Side:
    return {name: next(columns) for name in shape} if isinstance(shape, tuple) else next(columns)
