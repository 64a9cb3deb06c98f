"""Checks values against the JSON Schemas."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterable
from functools import cache
from typing import Any

from ..errors import LladarError
from ..model import Json
from .locations import BUNDLED


def _validator(schema: Json) -> Any:
    from jsonschema import Draft202012Validator
    from referencing import Registry

    # An empty registry, so that a `$ref` is never fetched from the network.
    return Draft202012Validator(schema, registry=Registry())


@cache
def _named(name: str) -> Json:
    """`evaluation` is that file; `evaluation#item` is one of its definitions."""
    file, _, definition = name.partition("#")
    schema: Json = json.loads((BUNDLED / "schemas" / f"{file}.schema.json").read_bytes())
    return {"$ref": f"#/$defs/{definition}", "$defs": schema["$defs"]} if definition else schema


@cache
def _quick_validator(name: str) -> Any:
    import jsonschema_rs

    return jsonschema_rs.Draft202012Validator(_named(name))


def schema_problem(value: object, schema: str | Json) -> str | None:
    """What is wrong with a value, or None. `schema` is a schema, or the name of a bundled one."""
    # The compiled validator is a hundred times quicker, which lets us check every row; jsonschema explains better.
    with contextlib.suppress(ValueError):
        if isinstance(schema, str) and _quick_validator(schema).is_valid(value):
            return None
    from jsonschema.exceptions import best_match

    validator = _validator(_named(schema) if isinstance(schema, str) else schema)
    error = best_match(validator.iter_errors(value))
    if error is None:
        return None
    place = ".".join(map(str, error.absolute_path))
    message = error.message if len(error.message) < 200 else f"{error.message[:80]} … {error.message[-110:]}"
    if (error.validator, error.validator_value) == ("pattern", r"\S"):
        message = "it must not be blank"
    return f"{place}: {message}" if place else str(message)


def validate(value: object, schema: str | Json, where: str) -> None:
    if problem := schema_problem(value, schema):
        raise LladarError(f"{where}: {problem}. Correct it and try again.")


def validate_each(values: Iterable[Any], schema: str, where: str) -> None:
    for number, value in enumerate(values, 1):
        validate(value, schema, f"{where} {number}")


def require_version(document: object, version: int, where: str) -> None:
    found = document.get("schema_version") if isinstance(document, dict) else None
    if found != version:
        newer = isinstance(found, int) and found > version
        remedy = "Upgrade LLaDAR to read it" if newer else "Check that this is the right file"
        raise LladarError(f"{where}: schema_version is {found!r}, and {version} is needed. {remedy}.")
