"""One task, done by one agent with Akasha's skill loading and the host's tools."""

from __future__ import annotations

import json
from pathlib import Path
from string import Template
from typing import Any

from akasha.agent.skills import DynamicSkillMiddleware
from akasha.agent.skills import Skill as AkashaSkill
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_model_call, wrap_tool_call
from langchain_core.messages import AIMessage, ToolMessage, get_buffer_string
from langchain_core.tools import StructuredTool
from langsmith import tracing_context

from lladar_core import Context, ItemError, Json, LladarError, Skill
from lladar_core.toolkit import read_text, schema_problem

from .through_akasha import AkashaProvider, is_truncated, usage_of

_MOST_TURNS = 12
_MOST_MISTAKES = 3


class Assignment:
    """`task` is a Task of the `direct` runtime.

    This is the agent that `akasha.agents` builds, without its reset of the root logger and its token counting,
    which downloads a tokenizer or costs a request.
    """

    def __init__(self, task: Any, skill: Skill, provider: AkashaProvider, ctx: Context) -> None:
        self._task, self._skill, self._provider, self._ctx = task, skill, provider, ctx
        self._tools = {tool.name: tool for tool in (*task.readers, *task.extras, task.submit)}
        self._submitted: dict[str, Json] = {}
        self._mistakes: list[str] = []
        self._turns = 0

    def carry_out(self) -> Json:
        skill, submit = self._skill, self._task.submit.name
        # Given a directory instead, Akasha would also hand the model a tool that executes Python.
        on_demand = AkashaSkill(skill.name, skill.front_matter["description"], skill.instructions)
        brief = Template(read_text(Path(__file__).with_name("agent.txt"))).substitute(skill=skill.name, submit=submit)
        agent = create_agent(
            self._provider.chat,
            list(map(self._offered, self._tools.values())),
            middleware=[
                DynamicSkillMiddleware(on_demand, base_prompt=brief),
                wrap_model_call(name="turn")(lambda request, _: self._turn(request)),
                wrap_tool_call(name="use")(lambda request, handler: self._use(request, handler)),
            ],
        )
        state: Json = {"messages": [("user", self._task.prompt)]}
        with tracing_context(enabled=False):
            while True:
                state = agent.invoke(state, {"max_concurrency": 1, "recursion_limit": 4 * _MOST_TURNS})
                if submit in self._submitted:
                    return {name: value for part in self._submitted.values() for name, value in part.items()}
                cut_short = is_truncated(state["messages"][-1])
                reminder = self._mistake("the reply was truncated" if cut_short else f"{submit} was not called")
                state["messages"].append(("user", reminder))

    def _offered(self, tool: Any) -> StructuredTool:
        wanted = self._task.wanted if tool is self._task.submit else ()
        schema = tool.schema | {"required": [*wanted, *tool.schema["required"]]}
        return StructuredTool(name=tool.name, description=tool.description, args_schema=schema)

    def _turn(self, request: Any) -> Any:
        spent = self._turns >= _MOST_TURNS or len(self._mistakes) >= _MOST_MISTAKES
        if self._task.submit.name in self._submitted:
            if spent or all(tool.name in self._submitted for tool in self._task.extras):
                return AIMessage("Done.")  # A closing remark is not worth a request.
        elif spent:
            last = self._mistakes[-1] if self._mistakes else f"{self._task.submit.name} was not called"
            raise ItemError(f"the model gave no usable result in {self._turns} turns: {last}")
        self._turns += 1
        reply = self._send([request.system_message, *request.messages], request.tools)
        # A tool call that was cut short can still parse, with part of its arguments missing.
        usable = (reply.text or reply.tool_calls) and not (is_truncated(reply) or reply.invalid_tool_calls)
        return reply if usable else AIMessage("(unreadable)", response_metadata=reply.response_metadata)

    def _send(self, messages: list[Any], tools: list[Any]) -> Any:
        ctx, trace = self._ctx, self._ctx.model.trace
        call = trace and trace.begin(f"{self._task.label}-turn-{self._turns}", get_buffer_string(messages))
        try:
            reply = ctx.loop.wait(
                ctx.model.metered(lambda: self._provider.send(messages, tools=tools), usage_of, ctx.settings.retries)
            )
        except LladarError as error:
            if trace and call:
                trace.end(call, str(error))
            raise
        if trace and call:
            trace.save(call, "response.txt", get_buffer_string([reply]))
            trace.end(call, "the reply was truncated" if is_truncated(reply) else None)
        return reply

    def _use(self, request: Any, load_skill: Any) -> Any:
        name, arguments = request.tool_call["name"], request.tool_call["args"]
        if name == "load_skill" and arguments.get("reference") == self._skill.name:
            return load_skill(request)
        if name not in self._tools or not request.state.get("loaded_skills"):
            offered = f"the tools are {', '.join(self._tools)}"
            text = self._mistake(f"first call load_skill with the reference {self._skill.name}; then {offered}")
        else:
            text = self._outcome(self._tools[name], arguments)
        return ToolMessage(text, name=name, tool_call_id=request.tool_call["id"])

    def _outcome(self, tool: Any, arguments: Json) -> str:
        check = self._task.check if tool is self._task.submit else None
        if problem := schema_problem(arguments, tool.schema) or (check and check(arguments)):
            return self._mistake(problem)
        if tool.read:
            return json.dumps(tool.read(arguments), ensure_ascii=False)
        # A generator's tools take lists, which a model may hand in piece by piece.
        earlier = self._submitted.get(tool.name, {}) if self._task.extras else {}
        self._submitted[tool.name] = arguments | {
            name: part + arguments.get(name, []) for name, part in earlier.items()
        }
        return "Received."

    def _mistake(self, problem: str) -> str:
        self._mistakes.append(problem)
        return f"Rejected: {problem}. Try again."
