"""Tells a job's constants from values that it may have computed from data."""

from __future__ import annotations

import functools
import inspect
import sys
import sysconfig
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from collections.abc import Iterator

_INERT = (bool, type, ModuleType, np.ufunc, np.dtype, pd.api.extensions.ExtensionDtype, type(str.lower))
_MISSING = (None, pd.NA, pd.NaT, np.nan, np.inf, pd.api.extensions.no_default)
_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_MOST_PARTS = 10_000


def is_internal(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(("pandas.", "etlog."))


def is_jobs_own(file: str) -> bool:
    return not file.startswith((*_LIBRARIES, "<frozen"))


def job_frames() -> Iterator[FrameType]:
    """Yields the calls that are under way, innermost first, without those of pandas and etlog."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if not is_internal(frame):
            yield frame
        frame = frame.f_back


def job_line() -> str:
    """Returns the place in the job's own code, rather than in a library, that is running."""
    frames = list(job_frames())
    own = (frame for frame in frames if is_jobs_own(frame.f_code.co_filename))
    frame = next(own, frames[0] if frames else sys._getframe())
    return f"{frame.f_code.co_filename}:{frame.f_lineno}"


def computed_parts(value: Any) -> Iterator[Any]:
    """Yields what a value holds, or a function uses, that is not written out in the job's code."""
    literals = [_literals(frame.f_code, id(frame.f_code)) for frame in job_frames()]
    seen: dict[int, Any] = {}
    waiting = [value]
    while waiting:
        part = waiting.pop()
        if id(part) in seen or isinstance(part, _INERT) or any(part is missing for missing in _MISSING):
            continue
        seen[id(part)] = part
        if any(id(part) in ids for ids in literals):
            continue
        inner = _parts_of(part) if len(seen) < _MOST_PARTS else None
        if inner is None:
            yield part
        else:
            waiting += inner


def _parts_of(value: Any) -> list[Any] | None:
    if isinstance(value, list | tuple | set | frozenset | dict):
        if len(value) > _MOST_PARTS:
            return None
        return [*value, *value.values()] if isinstance(value, dict) else list(value)
    if isinstance(value, slice | range):
        return [value.start, value.stop]
    if isinstance(value, functools.partial):
        return [value.func, value.args, list(value.keywords.values())]
    if isinstance(value, BuiltinFunctionType | MethodType):
        return [value.__self__]
    if isinstance(value, FunctionType):
        return _used_by(value) if _is_jobs_function(value) else []
    return None


def _is_jobs_function(function: FunctionType) -> bool:
    """A job that is installed like a library is told by being on the stack."""
    return is_jobs_own(function.__code__.co_filename) or any(f.f_globals is function.__globals__ for f in job_frames())


def uses_labels(function: Any) -> bool:
    """Tells whether a function may take the label of a row or group for a value."""
    codes = _codes(function.__code__) if isinstance(function, FunctionType) else ()
    return any(name in code.co_names for code in codes for name in ("name", "index", "idxmin", "idxmax"))


def _used_by(function: FunctionType) -> list[Any]:
    names = {name for code in _codes(function.__code__) for name in code.co_names}
    return [
        *inspect.getclosurevars(function).nonlocals.values(),
        *(function.__globals__[name] for name in names if name in function.__globals__),
        *(function.__defaults__ or ()),
        *(function.__kwdefaults__ or {}).values(),
    ]


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


@functools.lru_cache(maxsize=1024)  # which keeps the code, and so its constants, alive
def _literals(code: CodeType, _identity: int) -> frozenset[int]:
    ids = set()
    waiting = [constant for inner in _codes(code) for constant in inner.co_consts]
    while waiting:
        constant = waiting.pop()
        ids.add(id(constant))
        if isinstance(constant, tuple | frozenset):
            waiting += constant
    return frozenset(ids)
