"""Values as JSON. Keys compare as text, so each has one spelling, which the Go client shares."""

from collections.abc import Iterable
from datetime import date, datetime, time, timezone
from decimal import Decimal
from enum import Enum
from json import loads
from json.encoder import encode_basestring_ascii as quote
from typing import Any
from uuid import UUID


def encode(value: Any) -> str:
    """Returns one line of ASCII. What JSON has no type for becomes text."""
    kind = type(value)
    if kind is str:
        return quote(value)
    if kind is int:
        return str(value)
    if kind is dict:
        return f"{{{members(value)}}}"
    if kind is UUID:
        return f'"{value}"'
    return _encode_other(value)


def as_text(value: Any) -> str | None:
    """Returns a value as keys compare: its JSON, but a string without quotes and None for null."""
    text = encode(value)
    return None if text == "null" else loads(text) if text.startswith('"') else text


def members(pairs: dict[Any, Any]) -> str:
    """Returns an object without its braces."""
    text = comma = ""
    for name in pairs:
        value = pairs[name]
        if type(value) is not int:
            value = quote(value) if type(value) is str else encode(value)
        text, comma = f"{text}{comma}{quote(f'{name}')}:{value}", ","
    return text


def _encode_other(value: Any) -> str:
    if value is None or type(value).__name__ in ("NAType", "NaTType"):  # pandas' missing values
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, Enum):
        return encode(value.value)
    if isinstance(value, str):
        return quote(value)
    if isinstance(value, int):
        return str(int(value))
    if isinstance(value, float):
        # A data frame turns the id 38 into 38.0, which would be another row.
        return _number(Decimal(repr(float(value) or 0).removesuffix(".0")))
    if isinstance(value, Decimal):
        return _number(value)
    if isinstance(value, datetime):
        return quote(_moment(value))
    if isinstance(value, date | time):
        return quote(value.isoformat())
    if isinstance(value, bytes | bytearray | memoryview):
        return quote(value.hex())
    if hasattr(value, "keys"):  # a mapping, a database row or a series
        return encode(dict(value))
    if hasattr(value, "_asdict"):
        return encode(dict(value._asdict()))
    if hasattr(value, "dtype") and getattr(value, "ndim", None) == 0:
        return encode(_from_numpy(value))
    if isinstance(value, Iterable):
        return f"[{','.join(map(encode, value))}]"
    return quote(str(value))


def _number(value: Decimal) -> str:
    if not value.is_finite():
        return "null"
    return format(value, "f" if abs(value.adjusted()) < 100 else "e")


def _moment(value: datetime) -> str:
    zone = ""
    if value.utcoffset() is not None:
        value, zone = value.astimezone(timezone.utc).replace(tzinfo=None), "Z"
    return _trimmed(value.isoformat()) + zone


def _trimmed(moment: str) -> str:
    return moment.rstrip("0").removesuffix(".") if "." in moment else moment


def _from_numpy(value: Any) -> object:
    if value.dtype.kind == "f":
        return float(str(value))  # item() would give a float32 digits that it never had
    if value.dtype.kind == "M" and isinstance(value.item(), int):  # nanoseconds
        return _trimmed(str(value))
    return value.item()
