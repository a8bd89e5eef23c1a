"""A dataclass for each message, and a TypedDict for each that a request can hold."""

from collections.abc import Iterator

from .annotations import IMPORTS, accepted, docstring, element, identifier, received
from .contract import Contract, Field, Message, is_map


def messages(contract: Contract) -> str:
    lines = [IMPORTS]
    for message in sorted(contract.inputs | contract.outputs, key=lambda message: message.name):
        lines += _dataclass(contract, message)
        if message in contract.inputs:
            lines += _typed_dict(contract, message)
    return "\n".join(lines)


def _dataclass(contract: Contract, message: Message) -> Iterator[str]:
    yield "\n@dataclasses.dataclass(kw_only=True, slots=True)"
    yield f"class {message.name}:"
    yield f"    {docstring(contract.comment(message) or message.full_name)}\n"
    for field in message.fields:
        yield f"    {identifier(field.name)}: {_declaration(contract, field)}"
        if comment := contract.comment(field):
            yield f"    {docstring(comment)}"
    yield ""


def _declaration(contract: Contract, field: Field) -> str:
    kind = received(field)
    if field.is_repeated:
        return f"{kind} = dataclasses.field(default_factory={'dict' if is_map(field) else 'list'})"
    if field.message_type in contract.outputs and contract.is_subject(field):
        return f"{kind} = dataclasses.field(default_factory=lambda: {element(field)}())"
    return f"{kind} | None = None" if field.has_presence else f"{kind} = {field.default_value!r}"


def _typed_dict(contract: Contract, message: Message) -> Iterator[str]:
    def keys(required: bool) -> list[str]:
        fields = [field for field in message.fields if contract.is_required(field) == required]
        return [f"    {identifier(field.name)}: {accepted(contract, field)}" for field in fields]

    yield f"\nclass _{message.name}Required(t.TypedDict):"
    yield from keys(required=True) or ["    pass"]
    yield f"\n\nclass {message.name}Dict(_{message.name}Required, total=False):"
    yield f"    {docstring(f'{message.name}, as a plain dict.')}\n"
    yield from keys(required=False)
    yield ""
