"""Each vendor's client under Akasha. They retry and follow redirects unless they are told not to."""

from __future__ import annotations

from typing import Any

from lladar_core import Json

from .through_akasha import AkashaProvider


class Gemini(AkashaProvider):
    limit_field = "max_output_tokens"

    def connect(self, chat: Any, options: Json) -> Any:
        import httpx
        from google.genai import Client

        http = httpx.AsyncClient(**options)
        connection = {"base_url": self.url, "api_version": "v1beta", "httpx_async_client": http}
        chat.client = Client(vertexai=False, api_key=self.key, http_options=connection)
        chat.max_retries = 1  # It counts attempts.
        return http

    def schema_arguments(self, schema: Json) -> Json:
        return {"response_mime_type": "application/json", "response_json_schema": schema}


class Anthropic(AkashaProvider):
    def connect(self, chat: Any, options: Json) -> Any:
        from anthropic import AsyncClient, DefaultAsyncHttpxClient

        http = DefaultAsyncHttpxClient(**options)
        chat.async_client = AsyncClient(
            api_key=self.key, base_url=self.url, max_retries=0, timeout=None, http_client=http
        )
        return http

    def schema_arguments(self, schema: Json) -> Json:
        from anthropic import transform_schema

        try:
            return {"output_config": {"format": {"type": "json_schema", "schema": transform_schema(schema)}}}
        except ValueError:  # It enforces only a part of JSON Schema; the prompt has the whole.
            return {}


class Azure(AkashaProvider):
    def connect(self, chat: Any, options: Json) -> Any:
        from openai import DefaultAsyncHttpxClient

        http = DefaultAsyncHttpxClient(**options)
        chat.root_async_client = chat.root_async_client.with_options(max_retries=0, http_client=http)
        chat.async_client = chat.root_async_client.chat.completions
        return http

    def schema_arguments(self, schema: Json) -> Json:
        # Given `response_format` itself, the client parses the reply, and raises on one that is cut short.
        wanted = {"type": "json_schema", "json_schema": {"name": "result", "schema": schema}}
        return {"extra_body": {"response_format": wanted}}


class OpenAI(Azure):
    """For `--skill-runtime akasha` alone: other calls to `openai:` models need no Akasha."""

    def connect(self, chat: Any, options: Json) -> Any:
        # The host closes only its own provider, so this one keeps no connection open.
        return super().connect(chat, options | {"headers": {"Connection": "close"}})


class Ollama(AkashaProvider):
    limit_field = "num_predict"
    _window = 8192

    def settings_for(self, prompt: str, limit: int | None) -> Json:
        """The context only grows, and by doubling, because Ollama reloads the model whenever it changes."""
        while self._window < len(prompt.encode()) // 2 + (limit or 2048):
            self._window *= 2
        return super().settings_for(prompt, limit) | {"num_ctx": self._window}

    def connect(self, chat: Any, options: Json) -> Any:
        from ollama import AsyncClient

        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        chat._async_client = AsyncClient(self.url, headers=headers, **options)
        return chat._async_client._client

    def schema_arguments(self, schema: Json) -> Json:
        return {"format": schema}


CLIENTS = {"gemini": Gemini, "anthropic": Anthropic, "azure": Azure, "openai": OpenAI, "ollama": Ollama}
