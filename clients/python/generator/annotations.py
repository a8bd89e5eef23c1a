"""The Python names and types of fields."""

import keyword

from google.protobuf.descriptor import FieldDescriptor

from .contract import TIMESTAMP, Contract, Field, is_map

IMPORTS = """from __future__ import annotations

import dataclasses
import datetime as dt
import typing as t
from collections import abc
"""

SCALARS = {
    FieldDescriptor.TYPE_STRING: "str",
    FieldDescriptor.TYPE_BYTES: "bytes",
    FieldDescriptor.TYPE_BOOL: "bool",
    FieldDescriptor.TYPE_FLOAT: "float",
    FieldDescriptor.TYPE_DOUBLE: "float",
}


def identifier(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) else name


def docstring(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return f'"""{escaped}"""'


def element(field: Field, module: str = "") -> str:
    """The type of the field's value, or of each of its values."""
    if not field.message_type:
        return SCALARS.get(field.type, "int")
    is_time = field.message_type.full_name == TIMESTAMP
    return "dt.datetime" if is_time else f"{module}{field.message_type.name}"


def received(field: Field) -> str:
    if is_map(field):
        key, value = field.message_type.fields
        return f"dict[{element(key)}, {element(value)}]"
    return f"list[{element(field)}]" if field.is_repeated else element(field)


def accepted(contract: Contract, field: Field, module: str = "") -> str:
    def one(field: Field) -> str:
        if choices := contract.rules(field).one_of:
            return f"t.Literal{list(choices)}"
        name = element(field, module)
        return f"{name} | {name}Dict" if field.message_type in contract.inputs else name

    if is_map(field):
        key, value = field.message_type.fields
        whole = f"abc.Mapping[{one(key)}, {one(value)}]"
    else:
        whole = f"abc.Sequence[{one(field)}]" if field.is_repeated else one(field)
    return whole if contract.is_required(field) else f"{whole} | None"
