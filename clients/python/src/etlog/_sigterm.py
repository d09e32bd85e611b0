"""Lets open runs save their lineage when a scheduler stops the job."""

import contextlib
import os
import signal
from collections.abc import Callable
from types import FrameType
from typing import Any


class _Handler:
    """Saves, and then does what would have happened without it."""

    def __init__(self, save: Callable[[bool], bool], previous: Any) -> None:
        self.save, self.previous = save, previous

    def __call__(self, number: int, frame: FrameType | None) -> None:
        # A handler that the job installed later may call this one, and then decides itself how the process ends.
        fatal = not callable(self.previous) and signal.getsignal(number) is self
        saved = self.save(fatal)
        if callable(self.previous):
            self.previous(number, frame)
        elif fatal:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
            if saved:  # a container's first process outlives the signal, but its runs have ended
                os._exit(128 + number)


def watch(save: Callable[[bool], bool]) -> None:
    """Has `save` called on SIGTERM, with whether the process is about to die. It returns whether a run was open."""
    previous = signal.getsignal(signal.SIGTERM)
    if previous not in (None, signal.SIG_IGN) and not isinstance(previous, _Handler):
        with contextlib.suppress(ValueError):  # only the main thread may
            signal.signal(signal.SIGTERM, _Handler(save, previous))


def unwatch() -> None:
    handler = signal.getsignal(signal.SIGTERM)
    if isinstance(handler, _Handler):
        with contextlib.suppress(ValueError):
            signal.signal(signal.SIGTERM, handler.previous)
