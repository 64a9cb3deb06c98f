"""Plays a visitor to a Streamlit or Gradio page, with no browser. It runs in the project's interpreter.

A worker calls `send` as it would a method of the project, on a new object for each session.
"""

from __future__ import annotations

import asyncio
import copy
import functools
import importlib
import inspect
import os
import re
import runpy
import sys
from pathlib import Path
from typing import Any

_NO_DEADLINE = 86_400  # The host has its own.


def _importable(script: str) -> str:
    path = Path(script).absolute()
    if sys.path[0] != str(path.parent):
        sys.path.insert(0, str(path.parent))
    return str(path)


def _key_for(label: str) -> str:
    """OPENAI_API_KEY's value, for a password box called "Your OpenAI API key"."""
    words = {"API", *re.findall(r"[A-Z]+", label.upper())}
    names = [name for name in os.environ if name.endswith(("_KEY", "_TOKEN")) and {*name.split("_")} <= words]
    return os.environ[max(names, key=len)] if names else ""


class Streamlit:
    def __init__(self) -> None:
        self._page: Any = None

    def send(self, script: str, message: str) -> str:
        if self._page is None:
            self._open(script)
        if not self._page.chat_input:
            raise RuntimeError(f"the page shows no chat input{self._notices()}")
        before = self._bubbles()
        self._page.chat_input[0].set_value(message)
        self._run()
        # If nothing was added, the last bubble is a greeting, or the answer to the turn before.
        speaker, said = bubbles[-1] if (bubbles := self._bubbles()) and bubbles != before else ("", "")
        if not said or speaker.lower() in ("user", "human"):
            raise RuntimeError(f"the page shows no answer{self._notices()}")
        return said

    def _bubbles(self) -> list[tuple[str, str]]:
        return [(bubble.name, "\n\n".join(_texts(bubble))) for bubble in self._page.chat_message]

    def _open(self, script: str) -> None:
        tester = importlib.import_module("streamlit.testing.v1").AppTest
        self._page = tester.from_file(_importable(script), default_timeout=_NO_DEADLINE)
        self._page.secrets.update(os.environ)  # .streamlit/secrets.toml is not in the copy.
        self._run()
        fillable = [box for box in self._page.text_input if not box.value and _key_for(box.label)]
        for box in fillable:
            box.set_value(_key_for(box.label))
        if fillable:
            self._run()

    def _run(self) -> None:
        if raised := self._page.run().exception:
            raise RuntimeError(raised[0].message)

    def _notices(self) -> str:
        notices = [*self._page.error, *self._page.warning, *self._page.info]
        return f", but {notices[0].value!r}" if notices else ""


def _texts(element: Any) -> list[str]:
    """What a reader sees without opening anything, such as a list of sources."""
    if element.type in ("markdown", "text", "code"):
        return [element.value]
    children = {} if element.type in ("expander", "expandable", "status") else getattr(element, "children", {})
    return [text for child in children.values() for text in _texts(child)]


@functools.lru_cache(None)
def _gradio_page(script: str) -> tuple[Any, Any]:
    """The library, and the page that the script would launch."""
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    gradio, launched = importlib.import_module("gradio"), []
    gradio.Blocks.launch = lambda page, *_, **__: launched.append(page)
    made = runpy.run_path(_importable(script), run_name="__main__").values()
    return gradio, [*launched, *(value for value in made if isinstance(value, gradio.Blocks))][0]


def _final(result: Any) -> Any:
    """A handler may be async, and may yield ever more of its result."""

    async def collected() -> list[Any]:
        return [piece async for piece in result] if inspect.isasyncgen(result) else [await result]

    if inspect.isasyncgen(result) or inspect.isawaitable(result):
        return asyncio.get_event_loop().run_until_complete(collected())[-1]
    return [*result][-1] if inspect.isgenerator(result) else result


class Gradio:
    def __init__(self) -> None:
        self._values: dict[Any, Any] = {}

    def send(self, script: str, message: str) -> Any:
        self._gradio, page = _gradio_page(script)
        # A ChatInterface may be one part of a larger page, which then has only its handlers.
        owners = (getattr(inspect.unwrap(event.fn), "__self__", None) for event in page.fns.values() if event.fn)
        chat = next((owner for owner in (page, *owners) if isinstance(owner, self._gradio.ChatInterface)), None)
        return self._chat(chat, message) if chat else self._submit(page.fns, message)

    def _value(self, component: Any) -> Any:
        if component not in self._values:
            self._values[component] = copy.deepcopy(component.value)
        value = self._values[component]
        if isinstance(component, self._gradio.Chatbot):  # Each version hands history over in its own form.
            return component.preprocess(component.postprocess(value or []))
        if isinstance(component, self._gradio.Textbox):
            return value or _key_for(component.label or "")
        return value

    def _chat(self, chat: Any, message: str) -> Any:
        history = self._value(chat.chatbot)
        asked = {"text": message, "files": []} if chat.multimodal else message
        answer = _final(chat.fn(asked, history[:], *map(self._value, chat.additional_inputs)))
        turn: list[Any] = [{"role": "user", "content": message}, {"role": "assistant", "content": str(answer)}]
        self._values[chat.chatbot] = history + ([[message, answer]] if _holds_pairs(chat.chatbot) else turn)
        return answer

    def _submit(self, events: dict[int, Any], message: str) -> Any:
        """Type into the box that leads to the chat, and run the handlers that this sets off."""
        box, chain = self._question_box(events)
        self._values[box] = message
        for event in chain:
            result = _final(event.fn(*map(self._value, event.inputs)))
            for output, value in zip(event.outputs, result if len(event.outputs) > 1 else [result]):  # noqa: B905
                is_update = isinstance(value, dict) and value.get("__type__") == "update"
                if not isinstance(value, self._gradio.blocks.Block):
                    self._values[output] = value.get("value", self._value(output)) if is_update else value
        outputs = [output for event in chain for output in event.outputs if output is not box]
        if not (chatbot := next((output for output in outputs if isinstance(output, self._gradio.Chatbot)), None)):
            return tuple(map(self._values.get, outputs))
        last = self._values[chatbot][-1]
        return last[1] if _holds_pairs(chatbot) else last

    def _question_box(self, events: dict[int, Any]) -> tuple[Any, list[Any]]:
        found = []
        for number, event in events.items():
            boxes = [box for box in event.inputs if isinstance(box, self._gradio.Textbox) and box.type != "password"]
            if boxes and event.fn and event.outputs and event.trigger_after is None:
                found.append((boxes[0], _chain(events, number)))
        chats = [way for way in found if any(isinstance(o, self._gradio.Chatbot) for e in way[1] for o in e.outputs)]
        if len({box for box, _ in chats or found}) != 1:
            raise RuntimeError("the page has no one box that evidently takes the question")
        return (chats or found)[0]


def _chain(events: dict[int, Any], first: int) -> list[Any]:
    numbers = [first]
    for number in numbers:
        numbers += [later for later, event in events.items() if event.trigger_after == number]
    return [events[number] for number in numbers if events[number].fn]


def _holds_pairs(chatbot: Any) -> bool:
    return getattr(chatbot, "type", "messages") != "messages"
