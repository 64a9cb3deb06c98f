"""Reads checks, and refuses any that could not be made as written."""

import difflib
import json
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from lladar_core import Json, LladarError
from lladar_core.toolkit import schema_problem

LISTS = ("contains", "not_contains", "cites", "tools", "no_other_tools")
NAMES = (*LISTS, "matches", "json_schema", "refuses", "max_seconds", "tools_in_order")


class Reader:
    def read(self, checks: object, where: Callable[[str], str]) -> Json:
        if not isinstance(checks, dict):
            raise LladarError(f'{where("checks")}: checks must be a table, such as {{"contains": ["refund"]}}.')
        for name in checks.keys() - NAMES:
            close = difflib.get_close_matches(str(name), NAMES, 1)
            hint = f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(NAMES)}."
            raise LladarError(f"{where(str(name))}: there is no check {name!r}. {hint}")
        read = {name: _as_list(name, value) if name in LISTS else value for name, value in checks.items()}
        for name, value in read.items():
            # As JSON, so that a TOML date is the text that an agent would send.
            text = json.dumps(value, default=str)
            if problem := _problem(name, text):
                raise LladarError(f"{where(name)}: the check {problem}. Correct it and try again.")
            read[name] = json.loads(text)
        if read.get("tools_in_order") and "tools" not in read:
            raise LladarError(f"{where('tools_in_order')}: tools_in_order has no tools to order. Add them.")
        return read


def _as_list(name: str, value: Any) -> Any:
    if value is None or isinstance(value, bool):
        return value
    members = value if isinstance(value, list | tuple) else [value]
    if name == "tools":
        return [{"name": member} if isinstance(member, str) else member for member in members]
    return [str(member) if type(member) in (int, float) else member for member in members]


@lru_cache(1024)
def _problem(name: str, text: str) -> str | None:
    value = json.loads(text)
    if problem := schema_problem({name: value}, "record#checks"):
        return problem
    try:
        json.dumps(value, allow_nan=False)
        if name == "matches":
            re.compile(value)
        return _schema_problem(value) if name == "json_schema" else None
    except (re.error, OverflowError, RecursionError, ValueError) as error:
        return f"{name} is not {'a regular expression' if name == 'matches' else 'usable'}: {error}"


def _schema_problem(schema: Json) -> str | None:
    from jsonschema import Draft202012Validator, SchemaError
    from jsonschema.validators import validator_for
    from referencing import Registry, Resource
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    def resolve(resource: Resource[Any], resolver: Any) -> None:
        resolver = resolver.in_subresource(resource)
        for keyword in ("$ref", "$dynamicRef"):
            if isinstance(resource.contents, dict) and keyword in resource.contents:
                resolver.lookup(resource.contents[keyword])
        for part in resource.subresources():
            resolve(part, resolver)

    try:
        Draft202012Validator.check_schema({"$schema": schema.get("$schema", "")})
        validator = validator_for(schema, Draft202012Validator)
        validator.check_schema(schema)
        root = Resource.from_contents(schema, DRAFT202012)
        resolve(root, Registry[Any]().resolver_with_root(root))
    except SchemaError as error:
        return f"json_schema is not a JSON Schema: {error.message[:200]}"
    except Unresolvable as error:
        return f"json_schema refers to {error.ref!r}, which is not in it; nothing is fetched"
    # JSON Schema ignores what it does not know, so that a mistyped keyword would let every answer pass.
    for keyword in schema.keys() - validator.VALIDATORS.keys() - {"$defs", "then", "else"}:
        if close := difflib.get_close_matches(keyword, validator.VALIDATORS, 1, 0.82):
            return f"json_schema has the keyword {keyword!r}, where {close[0]!r} may be meant"
    return None
