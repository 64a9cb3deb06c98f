from lladar_core import Case, Group, hookimpl

SCHEMA = {"type": "object", "required": ["answer"], "properties": {"answer": {"type": "string"}}}


class Method:
    @hookimpl
    def lladar_generate(self, ctx):
        yield Group([Case("What is the fee?", ctx.model.ask("Tell me the fee.", SCHEMA)["answer"])])
