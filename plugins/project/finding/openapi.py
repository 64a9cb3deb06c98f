"""Routes from an OpenAPI document."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from lladar_core import Json

from ..adapter import Citation
from .names import Field
from .routes import Route, joined

DOCUMENT_NAME = re.compile(r"(^|/)[^/]*(openapi|swagger)[^/]*\.(json|ya?ml)$", re.IGNORECASE)
_DEEPEST = 3


def openapi_routes(text: str, file: str = "") -> list[Route]:
    """No routes, if the text is not such a document."""
    import yaml

    try:
        return list(_routes(yaml.safe_load(text.expandtabs(2)), text, file))
    except (yaml.YAMLError, AttributeError, LookupError, TypeError, ValueError, RecursionError):
        return []


def _routes(document: Json, text: str, file: str) -> Iterator[Route]:
    base = urlsplit((document.get("servers") or [{}])[0].get("url", "")).path or document.get("basePath", "")
    for path, operations in document["paths"].items():
        cited = [Citation.at(file, text, text.find(path))] if file and path in text else []
        for method in ("post", "get"):
            if operation := operations.get(method):
                yield Route(
                    method.upper(),
                    joined(base, path),
                    _fields(document, operation),
                    str(operation.get("operationId", "")),
                    evidence=cited,
                    headers=_headers(document, operation),
                )


def _resolved(document: Json, node: Any) -> Any:
    if "$ref" in node:
        found: Any = document
        for step in node["$ref"].split("/")[1:]:
            found = found[step]
        return _resolved(document, found)
    choices = [choice for key in ("anyOf", "oneOf", "allOf") for choice in node.get(key, ())]
    return next((_resolved(document, choice) for choice in choices if choice.get("type") != "null"), node)


def _fields(document: Json, operation: Json) -> tuple[Field, ...]:
    fields: list[Field] = []
    for given in (_resolved(document, parameter) for parameter in operation.get("parameters", ())):
        if given["in"] == "body":
            fields += _properties(document, given["schema"], "body")
        elif place := {"query": "query", "formData": "form"}.get(given["in"]):
            fields.append(_field(document, given["name"], given.get("schema", given), place, given.get("required")))
    content = _resolved(document, operation.get("requestBody", {})).get("content", {})
    for kind in sorted(content, key=lambda kind: "json" not in kind)[:1]:
        fields += _properties(document, content[kind].get("schema", {}), "body" if "json" in kind else "form")
    return tuple(fields)


def _properties(document: Json, schema: Json, place: str, depth: int = 0) -> tuple[Field, ...]:
    schema = _resolved(document, schema)
    properties = schema.get("properties", {}) if depth < _DEEPEST else {}
    required = schema.get("required", ())
    return tuple(_field(document, name, inner, place, name in required, depth) for name, inner in properties.items())


def _field(document: Json, name: str, schema: Json, place: str, required: object, depth: int = 0) -> Field:
    schema = _resolved(document, schema)
    examples = (schema.get("default"), schema.get("example"), *schema.get("enum", ()))
    example = next((value for value in examples if isinstance(value, str | int | float)), None)
    inner = _properties(document, schema, place, depth + 1)
    return Field(str(name), place, bool(required), str(schema.get("type", "")), example, inner)


def _headers(document: Json, operation: Json) -> dict[str, str]:
    """A document says that a credential is needed, but not where the project keeps it."""
    schemes = document.get("components", {}).get("securitySchemes", {})
    for requirement in (operation.get("security", document.get("security")) or [])[:1]:
        for scheme in (schemes.get(name, {}) for name in requirement):
            if scheme.get("in") == "header":
                return {str(scheme["name"]): "${API_KEY}"}
            return {"Authorization": "Bearer ${API_TOKEN}"}
    return {}
