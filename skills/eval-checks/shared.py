"""Reads the checks that apply to every case, from a file or from the config."""

import re
from pathlib import Path

from lladar_core import Context, Json, LladarError
from lladar_core.services.checks import CheckReader
from lladar_core.toolkit import read_json, read_text, read_toml


def read(given: Path | Json, ctx: Context) -> Json:
    path = given if isinstance(given, Path) else None if "checks" in ctx.request.explicit else _config(ctx)
    checks = _parsed(given) if isinstance(given, Path) else given
    if isinstance(checks, dict) and checks.keys() == {"checks"}:
        checks = checks["checks"]
    if not checks:
        raise LladarError(f"{path or 'checks'}: there is no check in it. Add one, or leave it out.")
    return ctx.service(CheckReader).read(checks, lambda name: _place(path, name) if path else "checks")


def _config(ctx: Context) -> Path:
    return Path(ctx.request.values["config"])


def _place(path: Path, name: str) -> str:
    key = re.compile(rf"""(?:^[\s\[-]*|[{{,.]\s*)["']?{re.escape(name)}["']?\s*[:=.\]]""")
    lines = enumerate(read_text(path).split("\n"), 1)
    line = next((number for number, text in lines if not text.lstrip().startswith("#") and key.search(text)), 1)
    return f"{path}, line {line}"


def _parsed(path: Path) -> object:
    if path.suffix.lower() in (".yaml", ".yml"):
        return _yaml(path)
    return read_json(path) if read_text(path).lstrip().startswith("{") or path.suffix == ".json" else read_toml(path)


def _yaml(path: Path) -> object:
    import yaml

    text = read_text(path).replace("\xa0", " ")
    try:
        # YAML lets a second `contains` replace the first unseen.
        root, seen = yaml.compose(text, yaml.SafeLoader), set()
        tables = [root, *(value for _, value in root.value)] if isinstance(root, yaml.MappingNode) else []
        for table in (table for table in tables if isinstance(table, yaml.MappingNode)):
            for key, _ in table.value:
                if (name := (id(table), str(key.value))) in seen:
                    raise LladarError(f"{path}, line {key.start_mark.line + 1}: {key.value} appears twice. Join them.")
                seen.add(name)
        return yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        place = f", line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        raise LladarError(f"{path}{place}: not valid YAML: {getattr(error, 'problem', error)}. Correct it.") from None
