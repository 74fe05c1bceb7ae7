"""The events of The Things Stack and ChirpStack: the decoded values, less the radio's data."""

import base64
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from motewatch.errors import InputError
from motewatch.tables.messages.flat import Record, enveloped, flattened
from motewatch.tables.messages.systems import PassedOver

EUI = "dev_eui"  # the field that tells apart two devices of one name
_NO_PROBE = ("327.67", "3276.7")  # the highest 16-bit number, scaled: a probe that is not there
_UNDECODED = ("payload", "raw", "bytes", "hex")


def lorawan_records(document: Record) -> list[Record] | None:
    """None for a document that is no such event."""
    match document:
        case {"end_device_ids": {"device_id": name} as device}:
            uplink = document.get("uplink_message")
            uplink = uplink if isinstance(uplink, dict) else {}
            eui, time = device.get(EUI), uplink.get("received_at") or document.get("received_at")
            payloads = _objects(uplink.get("decoded_payload") or uplink.get("normalized_payload"))
        case {"deviceInfo": dict(device)} if {"devEui", "deviceName"} & {*device}:  # ChirpStack 4
            eui, name, time = device.get("devEui"), device.get("deviceName"), document.get("time")
            payloads = _objects(document.get("object") or _status(document))
        case {"devEUI": eui} if {"fCnt", "object", "applicationID"} & {*document}:  # ChirpStack 3
            eui, name, time = _hex(eui), document.get("deviceName"), document.get("publishedAt")
            decoded = document.get("object") or _json(document.get("objectJSON"))
            payloads = _objects(decoded or _status(document))
        case {"gatewayId": _, "rxPacketsReceived": _} | {"gatewayID": _, "rxPacketsReceived": _}:
            raise PassedOver("it is a bridge's or gateway's own")
        case _:
            return None
    if not payloads:
        raise InputError("it is a LoRaWAN message with no decoded payload")
    envelope = {"node": name or eui, "time": time} | ({EUI: eui} if eui else {})
    return [enveloped(envelope, _values(payload)) for payload in payloads]


def _objects(payload: Any) -> list[Record]:
    return [one for one in (payload if type(payload) is list else [payload]) if type(one) is dict]


def _status(event: Record) -> Record | None:
    """What ChirpStack's status event says."""
    if "margin" not in event:
        return None
    known = not (event.get("batteryLevelUnavailable") or event.get("externalPowerSource"))
    return {"link_margin": event["margin"], "battery_percent": known and event.get("batteryLevel")}


def _values(payload: Record) -> Record:
    fields: Record = {}
    for key, value in payload.items():
        if measured := dict(_measurements(value)):
            fields |= measured
        else:
            fields["undecoded" if key in _UNDECODED and type(value) is str else key] = value
    return {key: None if str(v) in _NO_PROBE else v for key, v in flattened(fields).items()}


def _measurements(value: Any) -> Iterator[tuple[str, Any]]:
    """A list of values that each say what they are, as SenseCAP's decoders give."""
    for item in value if type(value) is list else ():
        match item:
            case {"measurementId": number, "measurementValue": measured}:
                yield f"measurement_{number}", measured
            case {"name": str(name), "value": measured} | {"type": str(name), "value": measured}:
                yield name, measured
            case {"battery": level}:
                yield "battery", level
            case list():
                yield from _measurements(item)


def _json(text: Any) -> Any:
    with suppress(TypeError, ValueError, RecursionError):
        return msgspec.json.decode(text)


def _hex(eui: Any) -> Any:
    """ChirpStack 3 writes it in Base64 or in hex, by its settings."""
    with suppress(TypeError, ValueError):
        return base64.b64decode(eui, validate=True).hex() if len(eui) == 12 else eui
    return eui
