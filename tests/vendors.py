"""The wire format of each model vendor, for loopback servers to speak."""

import json
from dataclasses import dataclass, replace

KEY = "key-for-tests-0123456789"


@dataclass(frozen=True)
class Vendor:
    name: str
    key_variable: str
    url_variable: str
    path: str
    without_akasha: bool = False

    def options(self, server):
        return {"model": f"{self.name}:small", "environment": {self.key_variable: KEY, self.url_variable: server.url}}

    def reply(self, text="", *, calls=(), truncated=False):
        """A reply that used 11 tokens in and 7 out. `calls` are (tool, arguments)."""
        return _REPLIES["openai" if self.without_akasha else self.name](text, list(calls), truncated)

    def error(self, message):
        return {"error": message if self.path == "/api/chat" else {"message": message}}


def _chat(text, calls, truncated):
    tool_calls = [
        {"id": f"call_{name}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for name, arguments in calls
    ]
    message = {"role": "assistant", "content": text or None} | ({"tool_calls": tool_calls} if calls else {})
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "model": "small",
        "choices": [{"index": 0, "message": message, "finish_reason": "length" if truncated else "stop"}],
        "usage": {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18},
    }


def _gemini(text, calls, truncated):
    parts = [{"functionCall": {"name": name, "args": arguments}} for name, arguments in calls] or [{"text": text}]
    finish = "MAX_TOKENS" if truncated else "STOP"
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": finish}],
        "usageMetadata": {"promptTokenCount": 11, "candidatesTokenCount": 7, "totalTokenCount": 18},
    }


def _anthropic(text, calls, truncated):
    uses = [{"type": "tool_use", "id": f"toolu_{name}", "name": name, "input": given} for name, given in calls]
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "small",
        "content": uses or [{"type": "text", "text": text}],
        "stop_reason": "max_tokens" if truncated else "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": 11, "output_tokens": 7},
    }


def _ollama(text, calls, truncated):
    tool_calls = [{"function": {"name": name, "arguments": arguments}} for name, arguments in calls]
    return {
        "model": "small",
        "message": {"role": "assistant", "content": text, "tool_calls": tool_calls},
        "done": True,
        "done_reason": "length" if truncated else "stop",
        "prompt_eval_count": 11,
        "eval_count": 7,
    }


_REPLIES = {"openai": _chat, "azure": _chat, "gemini": _gemini, "anthropic": _anthropic, "ollama": _ollama}

OPENAI = Vendor("openai", "OPENAI_API_KEY", "OPENAI_BASE_URL", "/chat/completions")
AZURE = Vendor("azure", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_BASE_URL", "/chat/completions")
GEMINI = Vendor("gemini", "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "/v1beta/models/small:generateContent")
ANTHROPIC = Vendor("anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "/v1/messages")
OLLAMA = Vendor("ollama", "OLLAMA_API_KEY", "OLLAMA_API_BASE", "/api/chat")
VENDORS = [OPENAI, AZURE, GEMINI, ANTHROPIC, OLLAMA]
COMPATIBLE = [
    replace(vendor, path=f"{folder}/chat/completions", without_akasha=True)
    for vendor, folder in [(AZURE, ""), (GEMINI, "/v1beta/openai"), (ANTHROPIC, "/v1"), (OLLAMA, "/v1")]
]
