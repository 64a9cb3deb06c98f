import json

from lladar_core import ModelReply


class Provider:
    destination = "nowhere"

    def __init__(self, name, environment):
        self.fee = environment["FEE"]

    async def complete(self, request):
        return ModelReply(json.dumps({"answer": self.fee}))

    async def close(self):
        pass
