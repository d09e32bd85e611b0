"""Work that goes on beside a call of pandas."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

_T = TypeVar("_T")

WORTH_A_THREAD = 1 << 20


def meanwhile(work: Callable[[], _T], size: int) -> Callable[[], _T]:
    """Starts work on so many bytes if they are worth a thread, and returns a function that gives the result."""
    if size < WORTH_A_THREAD:
        return work
    results: list[_T] = []

    def attempt() -> None:
        with suppress(Exception):  # it is then done again, where its fault is handled
            results.append(work())

    thread = threading.Thread(target=attempt, name="etlog", daemon=True)
    thread.start()

    def result() -> _T:
        thread.join()
        return results[0] if results else work()

    return result
