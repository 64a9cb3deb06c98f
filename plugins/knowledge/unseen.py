"""Blanks out the HTML that a reader does not see, and marks what is raised. Every character keeps its place."""

from __future__ import annotations

import re

from .marks import DOWN, UP

_FILLER = "\u200b"
_TAG = r"<(?P<end>/?)(?P<name>[a-zA-Z][\w-]*+)(?P<attributes>(?:[^<>\"']++|\"[^\"<]*+\"|'[^'<]*+')*+)>"
_COMMENT = (  # in Liquid, MDX, Jinja and Obsidian, and MDX's imports
    r"(?P<comment>(?s:\{%-? ?comment ?-?%\}.{,9999}?endcomment ?-?%\}|\{/\*.{,9999}?\*/\}|\{#\s.{,9999}?\s#\}"
    r"|(?<!\S)%%.{,9999}?%%(?!\S))|^import .+ from ['\"].+['\"];?$)"
)
_IN_HTML = re.compile(_TAG)
_IN_MARKDOWN = re.compile(rf"(?s:^[ \t]*(`{{3,}}|~{{3,}}).*?(?:^[ \t]*\1|\Z))|(`+)[^`\n]+\2|{_COMMENT}|{_TAG}", re.M)
_ATTRIBUTE = re.compile(r"""([\w:-]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+)))?""")
_CONTROLLED = re.compile(r"""(?:aria-controls=["']?|(?:target|href)=["']#)([\w:.-]+)""")
_DISPLAY = re.compile(r"(?<![\w-])display\s*:\s*([\w-]+)")
_INVISIBLE = re.compile(r"visibility\s*:\s*hidden|font-size\s*:\s*0(?![.\d])|(?:left|text-indent)\s*:\s*-\d{4}")
_HIDING_CLASSES = {"hidden", "d-none", "is-hidden", "invisible", "sr-only", "visually-hidden", "screen-reader-text"}
_STRIKING_CLASSES = {"line-through", "strike", "strikethrough", "text-decoration-line-through"}
_OPENS = re.compile(r"accordion|collaps|expand|toggle|disclosure|tab-?(?:pane|content)|\bpanel\b|faq|answer", re.I)
_RAISED = re.compile(r"vertical-align\s*:\s*(?:super|(?:text-)?top)|(?<![\w-])top\s*:\s*-0?\.\d+r?em")
_COLOR = re.compile(r"(?<![\w-])(color|background)(?:-color)?\s*:\s*([^;]+)")
_NOTE = re.compile(r"noteref|footnote|[\"' ](?:fn|sup|superscript)[\"' ]|#_?(?:fn|ftn|edn|footnote|note|cite)", re.I)
_MARK = re.compile(r"\s*(?:<[^<>]*>|[\[(])*(?:\d{1,3}|[a-z*†‡])(?:<[^<>]*>|[\])])*\s*")


def blank(text: str) -> str:
    return re.sub(r"[^\n]", _FILLER, text)


def without_unseen(text: str, markdown: bool = False) -> str:
    controlled = set(_CONTROLLED.findall(text))
    opened: dict[str, list[re.Match[str]]] = {}
    edits: list[tuple[int, int, str]] = []
    for tag in (_IN_MARKDOWN if markdown else _IN_HTML).finditer(text):
        if markdown and tag["comment"]:
            edits.append((*tag.span(), ""))
        if not (name := (tag["name"] or "").lower()):
            continue
        if not tag["end"]:
            opened.setdefault(name, []).append(tag)
        elif opened.get(name):
            start = opened[name].pop()
            pairs = _ATTRIBUTE.findall(start["attributes"])
            attributes = {key.lower(): "".join(values) for key, *values in pairs}
            raised = _RAISED.search(attributes.get("style", ""))
            inner = text[start.end() : min(tag.start(), start.end() + 300)]
            if _is_unseen(name, attributes, controlled) or _is_note_link(name, start["attributes"], inner):
                edits.append((start.end(), tag.start(), ""))
            elif name == "sup" or (raised and name in ("span", "a") and len(inner) < 30):
                edits += [(*start.span(), UP), (*tag.span(), DOWN)]
    pieces, done = [], 0
    for first, last, mark in sorted(edits):
        if first >= done:
            pieces += [text[done:first], mark, blank(text[first + len(mark) : last])]
            done = last
    return "".join(pieces) + text[done:]


def _is_unseen(name: str, attributes: dict[str, str], controlled: set[str]) -> bool:
    style, classes = attributes.get("style", "").lower(), set(attributes.get("class", "").split())
    if name in ("del", "s", "strike", "rt", "rp") or "line-through" in style or classes & _STRIKING_CLASSES:
        return True
    if len(colors := dict(_COLOR.findall(style))) == 2 and colors["color"].strip() == colors["background"].strip():
        return True
    # A class such as `md:block` shows it again on a wide screen.
    by_class = classes & _HIDING_CLASSES and not re.search(
        r"\b(?:sm|md|lg|xl)[:-](?:block|flex|inline|grid|table)", str(classes)
    )
    if not ("hidden" in attributes or by_class or _DISPLAY.findall(style)[-1:] == ["none"] or _INVISIBLE.search(style)):
        return False
    # What a click opens, such as an accordion or a tab, is there for the reader.
    named = " ".join(attributes.get(key, "") for key in ("class", "id", "role"))
    opens = attributes.get("id") in controlled or attributes.keys() & {"aria-labelledby", "x-show"}
    return not (opens or _OPENS.search(named) or attributes.get("hidden") == "until-found")


def _is_note_link(name: str, attributes: str, inner: str) -> bool:
    linked = (
        (name == "sup" and "<a " in inner)
        or (name == "a" and "<sup" in inner)
        or (name in ("a", "span") and _NOTE.search(attributes))
    )
    return bool(linked and _MARK.fullmatch(inner))
