"""Takes out the reasoning that a model wrote into its text."""

import re

_OPENING = re.compile(
    r"\s*(?:<(?P<tag>think|thinking|thought|reasoning|details(?=[^>]*(?:reasoning|>\s*<summary>\s*Think)))\b"
    r"|(?P<bracket>\[THINK\])|(?:<\|start\|>assistant)?<\|channel\|>)"
)
_FINAL_CHANNEL = "<|channel|>final<|message|>"
# Some chat templates hold the opening tag, so that the model writes only the closing one.
_CLOSING_ALONE = re.compile(r"(?<![ `\"'])</think>")


def without_reasoning(text: str) -> str | None:
    """None if there is reasoning and nothing after it."""
    if opening := _OPENING.match(text):
        closing = f"</{opening['tag']}>" if opening["tag"] else "[/THINK]" if opening["bracket"] else _FINAL_CHANNEL
        _, found, rest = text.rpartition(closing)
        return rest.lstrip().removesuffix("<|return|>").removesuffix("<|end|>") if found and rest.strip() else None
    if "</think>" in text and "<think>" not in text:
        return _CLOSING_ALONE.split(text)[-1].lstrip() or None
    return text
