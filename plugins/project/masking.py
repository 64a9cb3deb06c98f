"""Recognises a project's secrets: whole files, which stay out of the copy, and values, which stay from the model."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from lladar_core.services.credentials import Credentials
from lladar_core.toolkit import REDACTED, redact

_SECRET_FILE = re.compile(
    r"\.env([._-].*)?|.*\.env|\.envrc|\.dev\.vars|\.(netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials)"
    r"|\.(ssh|aws|azure|gnupg|kube|docker)|id_(rsa|dsa|ecdsa|ed25519).*|.*\.(pem|key|p12|pfx|jks|keystore|tfvars)"
    r"|(.*[._-])?(secrets?|credentials?|service[_-]?account|api[_-]?keys?)([._-].*)?\.(json|ya?ml|toml|ini|txt|cfg)"
    r"|\.?(secrets?|credentials)|token\.(json|pickle|txt)",
    re.IGNORECASE,
)
_EXAMPLE = re.compile(r"[._-](example|sample|template|dist)(\.|$)", re.IGNORECASE)
# Source goes to a model's provider, so here any long random word counts, whatever it is called.
_OPAQUE = re.compile(
    r"\b(?=[A-Za-z]*\d[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{32,}\b|(?<=Bearer )(?=\S*[\d_-])[\w.~+/=-]{8,}"
)
# NAME = "value", "name": "value", name: str = "value", name == "value", and getenv("NAME", "value").
_QUOTED = re.compile(
    r"""(?=\b([A-Za-z_][\w-]{0,60})(?:["'\])]*\s*(?::\s*\w+\s*=|[:=!]=*|\|\||\?\?|or)|(?<=[A-Z])["']\s*,)"""
    r"""\s*[\[({]?\s*b?["'`]([^"'`\n]{4,})["'`])"""
)
_BARE = re.compile(r"^[ \t-]*(?:export |ENV )?([\w.-]+)[ \t]*[:=][ \t]*([^\s\"'#$]{4,})[ \t]*(?:#.*)?$", re.MULTILINE)
CODE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".tsx", ".jsx", ".go", ".rb", ".rs", ".java", ".php", ".cs")
# What stands beside a secret's name without being one: another name, or a template.
_REFERENCE = re.compile(r"[A-Z]+(_[A-Z]+)+|.*[{$].*|Bearer ?|Authorization|X-[A-Za-z-]+")
_LOOKUP_KEY = re.compile(r"KeyError|((input|output|memory|text|cache|sort|\w*messages)_?)?[kK]eys?")


def is_secret_file(name: str) -> bool:
    return bool(_SECRET_FILE.fullmatch(name)) and not _EXAMPLE.search(name)


def named_secrets(file: str, text: str, credentials: Credentials) -> Iterator[tuple[str, str]]:
    """Each literal that the text gives to a name like `API_KEY`."""
    pairs = _QUOTED.findall(text) + ([] if file.endswith(CODE_SUFFIXES) else _BARE.findall(text))
    for name, value in pairs:
        secret = any(map(credentials.is_secret_name, (name, re.sub(r"(?i)s$", "", name))))
        is_lookup = _LOOKUP_KEY.fullmatch(name) and not re.search(r"\d", value)
        if secret and not is_lookup and not _REFERENCE.fullmatch(value):
            yield name, value


def mask(text: str, known: Iterable[str], file: str, credentials: Credentials) -> str:
    """The text without anything that looks like a credential. Lines keep their numbers."""
    named = (value for _, value in named_secrets(file, text, credentials))
    for value in sorted({*known, *named, *credentials.find(text, strict=True)}, key=len, reverse=True):
        # A plain word is masked only as a whole value, since it may be an identifier elsewhere.
        pattern = rf"(?<=[\"'`=]|(?<=:) ){value}(?=[\"'`]|$)" if value.isalpha() and len(value) < 12 else None
        text = re.sub(pattern or re.escape(value), REDACTED + "\n" * value.count("\n"), text, flags=re.MULTILINE)
    return _OPAQUE.sub(REDACTED, redact(text))
