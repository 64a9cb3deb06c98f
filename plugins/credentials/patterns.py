"""What a secret is called, and what one looks like."""

import re

SECRET_NAME = re.compile(
    r"(?:^|[^a-z])(?:(?:api|access|secret|private|app|master|license)?keys?|[a-z]*(?:token|secret|passw(?:or)?d)"
    r"|pass(?:phrase|code)?|(?<=[^a-z])pwd?|creds|pat|auth(?:orization)?|cookies?|credentials?|signature|sig|jwt|csrf|xsrf)"
    r"(?:$|[^a-z](?!sock|file|path|dir|url|uri|endpoint|name|type|id$|limit|count|method|mode|enabled|header))",
    re.IGNORECASE,
)
# `token` alone is also a piece of a streamed answer, and `key` a name. These leave no doubt.
CERTAIN_NAME = re.compile(
    r"(?:.*[^a-z])?(?:[a-z]*passw(?:or)?d|secret|authorization|cookies?|credentials?|jwt|csrf|xsrf"
    r"|(?:api|access|secret|private).?key|(?:access|refresh|id|auth|session|bearer|csrf|xsrf).?token)",
    re.IGNORECASE,
)
HARMLESS_HEADER = re.compile(r"accept.*|content-.*|user-agent|origin|referer|sec-.*|cache-control|pragma|host", re.I)
# What stands under a secret's name without being one: a switch, a count, or a place to fill in.
NOT_A_VALUE = re.compile(
    r"true|false|none|null|yes|auto|include|omit|same-origin|\d{1,5}|.*(?:\{\{|\$\{).*", re.I | re.S
)
RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w.~+/=%:|-]{16,}", re.ASCII)
URL = re.compile(r"\b[a-z][a-z\d+.-]{1,30}://[^\s\"'<>]+", re.IGNORECASE | re.ASCII)
RAW_PASSWORD = re.compile(r"\w+://[^\s/:@]*:(?!\d+[/?])(\S+)@[^\s@]+", re.ASCII)
"""A connection string whose password was not escaped."""
ASSIGNMENT = re.compile(r"(?<![\w-])([\w-]{2,60}+)=(?:\"([^\"\n]+)\"|'([^'\n]+)'|([^\s;&\"']+))", re.ASCII)

# Text of these shapes is removed wherever it turns up, since an agent may quote a key that we never saw.
SHAPES = tuple(
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"(?P<secret>-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[^-]*+(?:-----END [A-Z ]{0,30}PRIVATE KEY-----)?)",
        r"(?<![\w-])(?P<secret>(?:(?:sk|rk|gsk|hf|gh[pousr]|github_pat|xox[a-z]|glpat|xai|pplx|lsv2|tvly)[-_]"
        r"(?=[\w-]{0,200}?\d)(?=[\w-]{0,200}?[A-Za-z\d]{12})|AIza|AKIA)[\w-]{16,}+|eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+)",
        r"B(?:earer|asic) (?P<secret>(?=[\w.~+/-]{0,200}?[\d=])(?=[\w.~+/-]{0,200}?[A-Za-z])[\w.~+/=-]{16,}+)",
        r"://[^\s/:@]{0,100}+:(?P<secret>(?!\[redacted\])[^\s/@]{1,200}+)@",
    )
)
# An error may quote settings that we never saw.
NAMED_VALUE = re.compile(
    r"(?:passw(?:or)?d|pwd|secret|(?:api|access|secret|private)[_-]?key|token|credentials?)[\"']? ?[:=] ?[\"']?"
    r"(?P<secret>(?=[^\s\"'&;,]{0,100}?\d)(?![\[${<]|\d+\b)[^\s\"'&;,})]{8,200}+)",
    re.IGNORECASE | re.ASCII,
)
