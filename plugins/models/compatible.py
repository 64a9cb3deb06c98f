"""Our own client, for any server that speaks chat completions."""

from lladar_core import ItemError, Json, ModelReply, ModelRequest
from lladar_core.services.replies import CutShort
from lladar_core.services.web import Web, WebRequest, WebResponse

from .endpoint import Endpoint, Rejected, line, system_text


class Compatible:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint, self.destination = endpoint, endpoint.destination
        self._web, self._reader = endpoint.ctx.service(Web), endpoint.reader
        path = endpoint.vendor.compatible_path
        self._url = f"{endpoint.url.removesuffix(path)}{path}/chat/completions"

    async def complete(self, request: ModelRequest) -> ModelReply:
        """A request is sent again only to leave out a setting that the service refuses."""
        endpoint = self.endpoint
        endpoint.require_key()
        headers = {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
        system = system_text(request)
        messages = [{"role": "system", "content": system}, {"role": "user", "content": request.prompt}]
        while True:
            used = {"temperature", "schema", "max_tokens"} - endpoint.refused
            body = {"model": endpoint.model, "messages": messages, **self._settings(request, used)}
            response = await self._web.send(WebRequest("POST", self._url, headers, body), check=False)
            try:
                endpoint.require_success(response.status, response.text, response.headers)
            except Rejected as error:
                endpoint.adapt(error, used if "max_tokens" in body else used - {"max_tokens"})
            else:
                reply = self._read(response)
                endpoint.require_whole_prompt(system + request.prompt, reply.usage)
                return reply

    def _settings(self, request: ModelRequest, used: set[str]) -> Json:
        settings: Json = {"temperature": 0} if "temperature" in used else {}
        if "schema" in used:
            wanted = {"name": "result", "schema": request.schema}
            settings["response_format"] = {"type": "json_schema", "json_schema": wanted}
        if limit := request.max_output_tokens or self.endpoint.vendor.output_limit:
            settings["max_tokens" if "max_tokens" in used else "max_completion_tokens"] = limit
        return settings

    def _read(self, response: WebResponse) -> ModelReply:
        try:
            reply = self._reader.recognise(self._reader.split(response.text, response.content_type))
        except CutShort as cut:
            return ModelReply(cut.reply.text, True, cut.reply.usage)
        if reply is None:
            raise ItemError(f"the reply is not a chat completion: {line(response.text)}")
        return ModelReply(reply.text, False, reply.usage)

    async def close(self) -> None:
        """The connections are the `Web` service's, which closes them."""
