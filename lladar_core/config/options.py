"""A dataclass's fields are its options: flags, config keys, `--set` keys and keyword arguments alike."""

from __future__ import annotations

import dataclasses
import math
import os
import sys
import types
import typing
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar

from ..discovery.declarations import GIVEN_BY_THE_HOST, Option, declared_options, flag_of
from ..errors import LladarError

T = TypeVar("T")
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def name_of(key: str, known: Sequence[Option]) -> str:
    """The field that a key means, whether it is spelt as the field or as its flag."""
    name = key.strip().lstrip("-").replace("-", "_")
    return next((option.name for option in known if option.flag == flag_of(name)), name)


def options_of(cls: Any, owner: str, without: Collection[str] = ()) -> list[Option]:
    """The options of a real class, inherited ones too. Only their help is read from the source."""
    options = []
    for field in dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ():
        if field.init and not field.name.startswith("_") and field.name not in (*GIVEN_BY_THE_HOST, *without):
            home = _home(cls, field)
            declared = declared_options(Path(sys.modules[home.__module__].__file__ or ""), home.__name__, owner)
            text = next((option.help for option in declared if option.name == field.name), "")
            default = None if field.default is dataclasses.MISSING or isinstance(field.default, Path) else field.default
            flag = field.metadata.get("flag", flag_of(field.name))
            options.append(Option(field.name, flag, _spelt(_field_type(cls, field)), default, text, owner))
    return options


def _spelt(kind: Any) -> str:
    """A type in one spelling: `Optional[bool]` is `bool | None`."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return " | ".join(sorted(map(_spelt, arguments), key=lambda name: name == "None"))
    if origin is None:
        return {types.NoneType: "None", ...: "..."}.get(kind) or str(getattr(kind, "__name__", kind))
    return f"{getattr(origin, '__name__', origin)}[{', '.join(map(repr if origin is Literal else _spelt, arguments))}]"


def build(cls: type[T], values: Mapping[str, Any], folders: Mapping[str, Path] = {}) -> T:
    """Make an instance from those `values` that are its fields. `folders` holds the base of any relative path."""
    if not dataclasses.is_dataclass(cls):
        return cls()
    arguments = {}
    for field in dataclasses.fields(cls):
        flag = field.metadata.get("flag", flag_of(field.name))
        if field.name == "ctx" and "ctx" in values:
            arguments["ctx"] = values["ctx"]
        elif field.init and field.name in values:
            kind = _field_type(cls, field)
            try:
                arguments[field.name] = _convert(values[field.name], kind, folders.get(field.name))
            except (ValueError, TypeError, KeyError):
                name = f"{field.name} in the config file" if field.name in folders else flag
                raise LladarError(f"{name} must be {_describe(kind)}, not {values[field.name]!r}.") from None
        elif field.init and field.default is field.default_factory is dataclasses.MISSING:
            raise LladarError(f"{flag} is required. Add it and try again.")
    return cls(**arguments)


def _home(cls: Any, field: dataclasses.Field[Any]) -> type:
    """The class that declares a field, which may be a base."""
    holders = [base for base in cls.__mro__ if getattr(base, "__dataclass_fields__", {}).get(field.name) is field]
    return typing.cast(type, holders[-1])


def _field_type(cls: Any, field: dataclasses.Field[Any]) -> Any:
    # One at a time, because other annotations of the class may name types that are imported for checking only.
    holder = types.SimpleNamespace(__annotations__={"value": field.type})
    return typing.get_type_hints(holder, vars(sys.modules[_home(cls, field).__module__]))["value"]


def _convert(value: Any, kind: Any, folder: Path | None) -> Any:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        for choice in arguments:
            try:
                return _convert(value, choice, folder)
            except (ValueError, TypeError, KeyError):
                continue
        raise ValueError
    if origin in (tuple, list, Sequence):
        if isinstance(value, Mapping) and arguments[0] is str:  # A table stands for repeated NAME=VALUE.
            value = [f"{name}={part}" for name, part in value.items()]
        several = value if isinstance(value, list | tuple) else [value]
        return (list if origin is list else tuple)(_convert(element, arguments[0], folder) for element in several)
    if origin is Literal:
        return {str(choice).lower(): choice for choice in arguments}[str(value).lower()]
    if kind is bool:
        return _BOOLEANS[str(value).lower()]
    if kind in (int, float):
        number = kind(str(value))
        if not math.isfinite(number):
            raise ValueError
        return number
    if kind is Path:
        return (folder or Path()) / Path(value).expanduser()
    if kind is str and isinstance(value, int | float | os.PathLike) and not isinstance(value, bool):
        return str(value)
    if kind in (str, types.NoneType) and not isinstance(value, kind):
        raise TypeError
    return value


def _describe(kind: Any) -> str:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is Literal:
        return " or ".join(map(str, arguments))
    if origin:
        return " or ".join(_describe(part) for part in arguments if part not in (types.NoneType, ...))
    return {bool: "true or false", int: "a whole number", float: "a number", Path: "a path"}.get(kind, "text")
