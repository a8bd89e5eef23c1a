"""Reads the .proto files, with their comments and rules."""

import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

from google.protobuf import message_factory
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool

TIMESTAMP = "google.protobuf.Timestamp"

# protobuf's descriptors, whose classes differ between its implementations.
Message: TypeAlias = Any
Field: TypeAlias = Any
Method: TypeAlias = Any


class Contract:
    def __init__(self, folder: Path) -> None:
        files = _compile(folder)
        self._pool = DescriptorPool()
        self._comments: dict[str, str] = {}
        for file in files.file:
            self._comments.update(_comments(file))
            file.ClearField("source_code_info")
            self._pool.Add(file)
        self.descriptors = files.SerializeToString()
        self.methods = list(self._pool.FindServiceByName("keepsake.v1.ChatGateway").methods)
        self.requests = {method.input_type for method in self.methods}
        #: The messages inside requests.
        self.inputs = _reachable(held for request in self.requests for held in _held(request))
        self.outputs = _reachable(method.output_type for method in self.methods)

    def comment(self, element: Message | Field | Method) -> str:
        return self._comments.get(element.full_name, "")

    def rules(self, field: Field) -> Any:
        return self._option(field, "keepsake.v1.rules")

    def is_required(self, field: Field) -> bool:
        has_substitute = "project_wide" in field.containing_type.fields_by_name
        return self.rules(field).required and not (field.name == "user_id" and has_substitute)

    def is_subject(self, field: Field) -> bool:
        """The first field of a unary response is what the call is about, and is always sent."""
        answers = (method.output_type for method in self.methods if not method.server_streaming)
        return field.number == 1 and not field.containing_oneof and field.containing_type in answers

    def only_reads(self, method: Method) -> bool:
        read = self._pool.FindEnumTypeByName("keepsake.v1.Access").values_by_name["ACCESS_READ"]
        access = self._option(method.input_type, "keepsake.v1.access")
        return bool(access == read.number or method.name.startswith(("Get", "List")))

    def _option(self, element: Message | Field, name: str) -> Any:
        extension: Field = self._pool.FindExtensionByName(name)
        options: Any = message_factory.GetMessageClass(extension.containing_type)
        return options.FromString(element.GetOptions().SerializeToString()).Extensions[extension]


def is_map(field: Field) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


def _compile(folder: Path) -> FileDescriptorSet:
    with TemporaryDirectory() as scratch:
        out = Path(scratch, "contract")
        protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I.", f"--descriptor_set_out={out}"]
        flags = ["--include_imports", "--include_source_info", "keepsake/v1/gateway.proto"]
        subprocess.run(protoc + flags, cwd=folder, check=True)
        return FileDescriptorSet.FromString(out.read_bytes())


def _comments(file: Any) -> Iterable[tuple[str, str]]:
    """A location's path alternates between a field's number and an index into that field.

    A file's field 4 has its messages, and 6 its services.
    """
    for location in file.source_code_info.location:
        is_declaration = len(location.path) % 2 == 0 and location.path[:1] in ([4], [6])
        if location.leading_comments and is_declaration:
            element, names = file, [file.package]
            for number, index in zip(location.path[::2], location.path[1::2], strict=True):
                element = getattr(element, element.DESCRIPTOR.fields_by_number[number].name)[index]
                names.append(getattr(element, "name", ""))
            yield ".".join(names), " ".join(location.leading_comments.split())


def _held(message: Message) -> Iterable[Message]:
    for field in message.fields:
        if is_map(field):
            yield from _held(field.message_type)
        elif field.message_type and field.message_type.full_name != TIMESTAMP:
            yield field.message_type


def _reachable(roots: Iterable[Message]) -> set[Message]:
    found, waiting = set(), list(roots)
    while waiting:
        message = waiting.pop()
        if message.full_name != f"keepsake.v1.{message.name}":
            raise NotImplementedError(f"{message.full_name} has no Python type yet")
        if message not in found:
            found.add(message)
            waiting.extend(_held(message))
    return found
