"""Between the dataclasses of `api` and protobuf's bytes."""

import keyword
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar, cast

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor import FieldDescriptor

import waypost.v1  # noqa: F401 - it registers the schema
from waypost import api

Reply = TypeVar("Reply")


@dataclass(frozen=True, slots=True)
class _Field:
    name: str
    attribute: str
    is_repeated: bool
    has_presence: bool
    # The dataclass of a message, `tuple` for a point, and `None` for a scalar.
    kind: type | None
    read: Callable[[Any], Any]


@cache
def _message_class(kind: type) -> Any:
    descriptor = descriptor_pool.Default().FindMessageTypeByName(f"waypost.v1.{kind.__name__}")
    return message_factory.GetMessageClass(descriptor)


@cache
def _fields(kind: type) -> list[_Field]:
    return [_field(field) for field in sorted(_message_class(kind).DESCRIPTOR.fields, key=lambda it: it.number)]


def _field(field: FieldDescriptor) -> _Field:
    kind: type | None = None
    read: Callable[[Any], Any] = _same
    if field.message_type and field.message_type.name == "Vec3":
        kind, read = tuple, lambda point: (point.x, point.y, point.z)
    elif field.message_type:
        own = getattr(api, field.message_type.name)
        kind, read = own, lambda message: _read(own, message)
    elif field.enum_type:
        values = {int(value): value for value in getattr(api, field.enum_type.name)}
        # A newer server may send a value that has no name here.
        kind, read = None, lambda number: values.get(number, number)
    attribute = field.name + "_" * keyword.iskeyword(field.name)
    return _Field(field.name, attribute, field.is_repeated, field.has_presence, kind, read)


def _same(value: Any) -> Any:
    return value


def _read(kind: type, message: Any) -> Any:
    values: list[Any] = []
    for field in _fields(kind):
        value = getattr(message, field.name)
        if field.is_repeated:
            values.append([field.read(item) for item in value])
        else:
            values.append(None if field.has_presence and not message.HasField(field.name) else field.read(value))
    return kind(*values)


def _write(kind: type, value: Any, message: Any) -> None:
    if kind is tuple:
        message.x, message.y, message.z = value
        return
    if not isinstance(value, kind):
        raise TypeError(f"expected a waypost.api.{kind.__name__}, not {type(value).__name__}")
    for field in _fields(kind):
        try:
            _write_field(field, getattr(value, field.attribute), message)
        except (TypeError, ValueError) as error:
            raise type(error)(f"{field.attribute}: {error}") from None


def _write_field(field: _Field, value: Any, message: Any) -> None:
    if value is None:
        return
    if field.is_repeated and isinstance(value, str):
        raise TypeError("expected a sequence, not one string")
    if field.kind is None:
        if field.is_repeated:
            getattr(message, field.name).extend(value)
        else:
            setattr(message, field.name, value)
    elif field.is_repeated:
        for item in value:
            _write(field.kind, item, getattr(message, field.name).add())
    else:
        oneof = message.DESCRIPTOR.fields_by_name[field.name].containing_oneof
        if oneof and message.WhichOneof(oneof.name):
            raise ValueError(f"cannot be given with {message.WhichOneof(oneof.name)}")
        getattr(message, field.name).SetInParent()
        _write(field.kind, value, getattr(message, field.name))


def encode(request: object) -> bytes:
    """Raises `TypeError` or `ValueError`, with the field's name, for a value that the schema cannot hold."""
    kind: type = type(request)
    message = _message_class(kind)()
    _write(kind, request, message)
    return bytes(message.SerializeToString())


def decode(kind: type[Reply], encoded: bytes) -> Reply:
    own: type = kind
    return cast(Reply, _read(kind, _message_class(own).FromString(encoded)))


def affinity(request: object) -> str:
    """The map or transport that a request is about, for proxies to hash on."""
    match request:
        case api.FindPathsRequest(queries=[first, *_]):
            return first.map
        case api.PlanJourneyRequest(start=api.Place(map=name)):
            return name
    return getattr(request, "map", None) or getattr(request, "transport", None) or ""
