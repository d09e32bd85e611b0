"""The revision of a local file, which the Go client spells alike."""

import os
import stat
import zlib
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

_MOST_READ = 256 << 20  # a larger file is told by its time, since reading it twice would slow the job


class Stamp(NamedTuple):
    """A regular file as it stood at some moment."""

    path: Path
    size: int
    modified: int

    def revision(self) -> str | None:
        """Returns None if the file has changed since, as nothing then says which content the job saw."""
        revision = f"{self.size}-t{self.modified}" if self.size > _MOST_READ else self._checksum()
        return revision if self.is_current() else None

    def is_current(self) -> bool:
        return stamp(self.path) == self

    def _checksum(self) -> str | None:
        checksum = 0
        try:
            with self.path.open("rb") as file:
                while block := file.read(1 << 20):
                    checksum = zlib.crc32(block, checksum)
        except OSError:
            return None
        return f"{self.size}-{checksum:08x}"


def stamp(address: str | os.PathLike[str]) -> Stamp | None:
    """Returns None unless the address is the absolute path or file: URI of a regular file."""
    text = os.fspath(address)
    path = Path(unquote(text.removeprefix("file://")) if text.startswith("file:///") else text)
    try:
        status = path.stat() if path.is_absolute() else None
    except (OSError, ValueError):
        return None
    return Stamp(path, status.st_size, status.st_mtime_ns) if status and stat.S_ISREG(status.st_mode) else None
