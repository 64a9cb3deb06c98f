"""Records and chat logs for the tests of causes, grounding and checks."""

import json

from lladar_core import evaluate
from support import write_jsonl


def evaluated(*records, **options):
    """A record's question may be left out."""
    rows = [record if "messages" in record else {"question": "Tell me.", **record} for record in records]
    return evaluate(write_jsonl("log.jsonl", rows), **options)


def judged(answer, options=None, **fields):
    """The item for one answer."""
    return evaluated({"actual_response": answer, **fields}, **options or {})["items"][0]


def user(text):
    return {"role": "user", "content": text}


def agent(text):
    return {"role": "assistant", "content": text}


def calling(name, arguments, result):
    """The two messages of a tool call."""
    call = {"id": "call_0", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return [agent(None) | {"tool_calls": [call]}, {"role": "tool", "tool_call_id": "call_0", "content": result}]
