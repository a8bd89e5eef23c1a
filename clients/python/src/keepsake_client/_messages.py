"""Between plain Python values and protobuf messages."""

import dataclasses
import keyword
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta, timezone
from functools import cache
from typing import Any, NamedTuple

from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool

from .errors import InvalidArgumentError
from .generated import types
from .generated.descriptors import DESCRIPTORS

# A pool of our own, since the program may also load stubs that it generated for keepsake.v1.
_POOL = DescriptorPool()
for _file in FileDescriptorSet.FromString(DESCRIPTORS).file:
    _POOL.Add(_file)
SERVICE = _POOL.FindServiceByName("keepsake.v1.ChatGateway")

_TIMESTAMP = "google.protobuf.Timestamp"
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


class _Field(NamedTuple):
    name: str
    descriptor: Any
    #: dict, list, or None for a single value.
    container: type | None
    holds_messages: bool


@cache
def _field(descriptor: Any) -> _Field:
    name, held = descriptor.name, descriptor.message_type
    name = f"{name}_" if keyword.iskeyword(name) else name
    if held and held.GetOptions().map_entry:
        return _Field(name, descriptor, dict, bool(held.fields_by_name["value"].message_type))
    return _Field(name, descriptor, list if descriptor.is_repeated else None, bool(held))


@cache
def _fields(message: Any) -> dict[str, _Field]:
    return {field.name: field for field in map(_field, message.fields)}


def read(message: Any) -> Any:
    """The dataclass, or the datetime, for a message."""
    if message.DESCRIPTOR.full_name == _TIMESTAMP:
        return _EPOCH + timedelta(0, message.seconds, message.nanos // 1000)
    values = {}
    for descriptor, value in message.ListFields():
        name, _, container, holds_messages = _field(descriptor)
        if container is dict:
            value = {key: read(value[key]) for key in value} if holds_messages else dict(value)
        elif container is list:
            value = list(map(read, value) if holds_messages else value)
        elif holds_messages:
            value = read(value)
        values[name] = value
    return getattr(types, message.DESCRIPTOR.name)(**values)


def write(message: Any, value: Any, path: str = "") -> None:
    """Fills a message from a dict, a dataclass or a datetime. `path` names it in errors."""
    message.SetInParent()
    if message.DESCRIPTOR.full_name == _TIMESTAMP:
        if not isinstance(value, datetime) or value.utcoffset() is None:
            raise _invalid(path, "must be a datetime with a time zone")
        message.FromDatetime(value)
        return
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if not isinstance(value, Mapping):
        raise _invalid(path, f"must be a dict or a {message.DESCRIPTOR.name}")

    fields, prefix = _fields(message.DESCRIPTOR), path and f"{path}."
    for name, given in value.items():
        if name not in fields:
            raise _invalid(f"{prefix}{name}", f"is not a field of {message.DESCRIPTOR.name}")
        if given is not None:
            place = prefix + fields[name].descriptor.json_name
            try:
                _set(message, fields[name], given, place)
            except (TypeError, ValueError) as error:
                raise _invalid(place, f"is not valid: {error}") from None


def _set(message: Any, field: _Field, value: Any, path: str) -> None:
    name, oneof = field.descriptor.name, field.descriptor.containing_oneof
    if oneof and (other := message.WhichOneof(oneof.name)):
        raise _invalid(path, f"cannot be set with {other}")
    target = getattr(message, name)
    if field.container is dict:
        if not isinstance(value, Mapping):
            raise _invalid(path, "must be a dict")
        for key, item in value.items():
            if field.holds_messages:
                write(target[key], item, f"{path}.{key}")
            else:
                target[key] = item
    elif field.container is list:
        # protobuf would take a string for a list of its characters.
        if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
            raise _invalid(path, "must be a list")
        for index, item in enumerate(value):
            if field.holds_messages:
                write(target.add(), item, f"{path}[{index}]")
            else:
                target.append(item)
    elif field.holds_messages:
        write(target, value, path)
    else:
        setattr(message, name, value)


def _invalid(path: str, complaint: str) -> InvalidArgumentError:
    return InvalidArgumentError(f"{path} {complaint}", "FIELD_INVALID", path)
