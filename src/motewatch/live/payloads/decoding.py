"""From a payload's bytes to a value."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from motewatch.errors import InputError
from motewatch.live import limits

_decode = msgspec.json.Decoder().decode
_decode_spelt = msgspec.json.Decoder(float_hook=str).decode
_NOT_FINITE = re.compile(rb"(?i)(^|[:,\[])\s*-?(?:nan|infinity|inf)(?=\s*(?:[,}\]]|$))")
_NESTED = re.compile(rb"(?:\xef\xbb\xbf)?\s*[{\[]")


class Message(NamedTuple):
    """What a source gives. The last three fields are MQTT's."""

    payload: bytes
    topic: str = ""
    packet: int = 0
    redelivered: bool = False
    retained: bool = False


def decoded(payload: bytes) -> Any:
    if len(payload) > limits.PAYLOAD_BYTES:
        raise InputError(f"it is past the limit of {limits.PAYLOAD_BYTES:,} bytes")
    try:
        return _decode(payload)
    except (ValueError, RecursionError):
        return decoded_as_spelt(payload)


def decoded_each(messages: Sequence[Message]) -> list[Any]:
    """Raises `ValueError` unless every payload is strict JSON within the limit."""
    texts = [message.payload for message in messages]
    if max(map(len, texts)) > limits.PAYLOAD_BYTES:
        raise ValueError("a payload is past the limit")
    return list(map(_decode, texts))


def decoded_as_spelt(payload: bytes) -> Any:
    """With decimals left as text, and null for the NaN that many devices write."""
    try:
        return _decode_spelt(_NOT_FINITE.sub(rb"\1null", payload.removeprefix(b"\xef\xbb\xbf")))
    except (ValueError, RecursionError):
        raise InputError("it is not JSON") from None


def is_bare(message: Message) -> bool:
    """Whether it is one value, such as `21.5` or `open`, which its topic names."""
    return bool(message.topic) and not _NESTED.match(message.payload)


def bare_text(payload: bytes) -> str:
    return payload[: limits.NAME_CHARACTERS].decode("utf-8-sig", "replace").strip().strip('"')
