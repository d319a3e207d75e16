"""Generates the package's messages and methods from the schema, whenever it is built."""

import keyword
import re
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2 as schema
from grpc_tools import protoc
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

Field = schema.FieldDescriptorProto
File = schema.FileDescriptorProto
Comments = dict[tuple[int, ...], str]

# Each type with its default. Every other scalar is an integer.
SCALARS = {
    Field.TYPE_BOOL: ("bool", "False"),
    Field.TYPE_DOUBLE: ("float", "0.0"),
    Field.TYPE_FLOAT: ("float", "0.0"),
    Field.TYPE_STRING: ("str", '""'),
}
# The field numbers of descriptor.proto that make up the path to a comment.
MESSAGES, ENUMS, SERVICES, MEMBERS = 4, 5, 6, 2

API_HEAD = '''"""The schema's messages and enums. Generated."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

Point = tuple[float, float, float]
'''
CALLS_HEAD = '''"""A method for each unary call. Generated."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TypeVar

from waypost import api

Reply = TypeVar("Reply")
'''


class Generate(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        protos = Path(self.root, "../../proto").resolve()
        # A source archive has no schema beside it, and holds what was generated already.
        if (protos / "waypost/v1").is_dir():
            generate(protos, Path(self.root, "src"))


def generate(protos: Path, target: Path) -> None:
    package = target / "waypost"
    shutil.rmtree(package / "v1", ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        described = Path(scratch, "schema.binpb")
        outputs = [f"--{kind}_out={target}" for kind in ("python", "pyi", "grpc_python")]
        sources = sorted(map(str, protos.glob("waypost/v1/*.proto")))
        if protoc.main(["protoc", f"-I{protos}", *outputs, f"-o{described}", "--include_source_info", *sources]):
            raise RuntimeError("protoc could not compile the schema")
        files = list(schema.FileDescriptorSet.FromString(described.read_bytes()).file)
    modules = "".join(f"from . import {Path(file.name).stem}_pb2\n" for file in files)
    (package / "v1/__init__.py").write_text(modules, encoding="utf-8")
    (package / "api.py").write_text("\n".join([API_HEAD, *enums(files), *messages(files)]), encoding="utf-8")
    classes = [*calls(files, "Calls", "def", ""), *calls(files, "AsyncCalls", "async def", "await ")]
    (package / "_calls.py").write_text("\n".join([CALLS_HEAD, *classes]), encoding="utf-8")


def snake(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


def short(name: str) -> str:
    return name.rpartition(".")[2]


def comments(file: File) -> Comments:
    return {tuple(place.path): " ".join(place.leading_comments.split()) for place in file.source_code_info.location}


def docstring(text: str, depth: int = 1) -> Iterator[str]:
    if text:
        yield "    " * depth + repr(text)


@dataclass
class Member:
    name: str
    annotation: str
    default: str

    def __str__(self) -> str:
        return f"{self.name}: {self.annotation} = {self.default}"


def member(field: Field, module: str = "") -> Member:
    name = field.name + "_" * keyword.iskeyword(field.name)
    own = module + ("Point" if short(field.type_name) == "Vec3" else short(field.type_name))
    if field.type == Field.TYPE_MESSAGE:
        annotation, default = own, "None"
    elif field.type == Field.TYPE_ENUM:
        annotation, default = own, f"{own}.UNSPECIFIED"
    else:
        annotation, default = SCALARS.get(field.type, ("int", "0"))
    if field.label == Field.LABEL_REPEATED:
        return Member(name, f"Sequence[{annotation}]", "()")
    if field.type == Field.TYPE_MESSAGE or field.HasField("oneof_index"):
        return Member(name, f"{annotation} | None", "None")
    return Member(name, annotation, default)


def enums(files: list[File]) -> Iterator[str]:
    for file in files:
        notes = comments(file)
        for index, enum in enumerate(file.enum_type):
            yield f"\nclass {enum.name}(IntEnum):"
            yield from docstring(notes[ENUMS, index])
            for place, value in enumerate(enum.value):
                yield f"    {value.name.removeprefix(snake(enum.name).upper() + '_')} = {value.number}"
                yield from docstring(notes[ENUMS, index, MEMBERS, place])


def messages(files: list[File]) -> Iterator[str]:
    for file in files:
        notes = comments(file)
        for index, message in enumerate(file.message_type):
            if message.name == "Vec3":
                continue
            yield f"\n@dataclass(frozen=True, slots=True)\nclass {message.name}:"
            yield from docstring(notes[MESSAGES, index] or f"`waypost.v1.{message.name}`.")
            for place, field in sorted(enumerate(message.field), key=lambda entry: entry[1].number):
                yield f"    {member(field)}"
                yield from docstring(notes[MESSAGES, index, MEMBERS, place])


def calls(files: list[File], name: str, define: str, wait: str) -> Iterator[str]:
    requests = {message.name: message for file in files for message in file.message_type}
    yield f"\nclass {name}(ABC):\n    @abstractmethod"
    yield f"    {define} _call(self, method: str, request: object, reply: type[Reply]) -> Reply: ..."
    for file in files:
        notes = comments(file)
        for index, service in enumerate(file.service):
            for place, method in enumerate(service.method):
                if method.client_streaming:
                    continue
                request, reply = short(method.input_type), f"api.{short(method.output_type)}"
                # In the order of their numbers, so that a new field never moves an older one.
                members = [member(field, "api.") for field in sorted(requests[request].field, key=lambda it: it.number)]
                yield f"\n    {define} {snake(method.name)}({', '.join(['self', *map(str, members)])}) -> {reply}:"
                yield from docstring(f"{notes[SERVICES, index, MEMBERS, place]} See `api.{request}`.", 2)
                yield f"        sent = api.{request}({', '.join(own.name for own in members)})"
                yield f'        return {wait}self._call("{service.name}/{method.name}", sent, {reply})'
