"""Streamed, whole and failed forms of each server, beyond the samples. The shapes are from its docs or source."""

import json

import pytest

from lladar_core.services.replies import ReplyReader, Unanswered
from lladar_core.toolkit import open_context

A, PIECES = "It costs 12 euros.", ["It costs", " 12", " euros."]
TALK, THOUGHT, PASSAGE, Q = "Let me check.", "It was 8 once.", "Day ticket: 12 euros.", "How much?"
ARGS = {"ticket": "day"}
DONE = "[DONE]"


def sse(*events):
    """An event is its data, or its name and its data."""
    named = (event if isinstance(event, tuple) else ("", event) for event in events)
    return "".join(
        f"{name and f'event: {name}' + chr(10)}data: {data if data == DONE else json.dumps(data)}\n\n"
        for name, data in named
    )


def lines(*events):
    return "".join(json.dumps(event) + "\n" for event in events)


def each(make):
    return [make(piece) for piece in PIECES]


def typed(name, /, **fields):
    return {"type": name, **fields}


def text(words):
    return typed("text", text=words)


def chunk(reason=None, **delta):
    return {"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}


def completion(reason="stop", **message):
    return {"choices": [{"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}]}


def response(*output, status="completed", **more):
    return {"object": "response", "status": status, "error": None, "output": list(output), **more}


def said(words):
    return typed("message", role="assistant", content=[typed("output_text", text=words, annotations=[])])


def claude(*blocks, reason="end_turn"):
    return typed("message", role="assistant", content=list(blocks), stop_reason=reason)


def claude_stream(*ending):
    opening = [
        typed("message_start", message={"content": []}),
        typed("content_block_start", index=0, content_block=text("")),
    ]
    return sse(
        *opening, *each(lambda p: typed("content_block_delta", index=0, delta=typed("text_delta", text=p))), *ending
    )


def gemini(*parts, **more):
    return {"candidates": [{"content": {"role": "model", "parts": list(parts)}, **more}]}


def interaction(name, **more):
    return name, {"event_type": name, **more}


def ollama(done=True, **more):
    return {"model": "m", "created_at": "2026-01-01T00:00:00Z", "done": done, **more}


def lc(kind, content, **more):
    return {"content": content, "additional_kwargs": {}, "response_metadata": {}, "type": kind, **more}


def token(content, identity="2", node="agent", **more):
    return "messages", [lc("AIMessageChunk", content, id=identity, **more), {"langgraph_node": node}]


def dify(event, **more):
    return {"event": event, "task_id": "t", "message_id": "m", **more}


def run(event, **data):
    return {"event": event, "task_id": "t", "workflow_run_id": "w", "data": data}


def ragflow(answer, **more):
    return {"code": 0, "data": {"answer": answer, "reference": {}, "id": "m", "session_id": "s", **more}}


def event(name, data):
    return {"event": name, "data": data}


def flow(words, **more):
    message = {"text": words, "sender": "Machine", **more}
    return {
        "session_id": "s",
        "outputs": [{"inputs": {"input_value": Q}, "outputs": [{"results": {"message": message}}]}],
    }


def n8n(kind, content=None, node="a"):
    return typed(kind, metadata={"nodeId": node, "nodeName": node}, **({"content": content} if content else {}))


def anything(kind, words=None, close=False, **more):
    return typed(kind, id="i", textResponse=words, sources=[], close=close, error=None) | more


def rpc(**result):
    return {"jsonrpc": "2.0", "id": 1, "result": result}


def agent_says(words):
    return {"kind": "message", "role": "agent", "messageId": "m", "parts": [{"kind": "text", "text": words}]}


def state(name, words=None):
    status = {"state": name, **({"message": agent_says(words)} if words else {})}
    return rpc(kind="status-update", taskId="t", contextId="c", status=status, final=name != "working")


def artifact(words, append):
    return rpc(
        kind="artifact-update", taskId="t", append=append, artifact={"artifactId": "a", "parts": [{"text": words}]}
    )


def adk(*parts, author="desk", **more):
    return {
        "invocationId": "e",
        "author": author,
        **({"content": {"role": "model", "parts": list(parts)}} if parts else {}),
        **more,
    }


def part(kind, **more):
    return {"part_kind": kind, **more}


CALL = {"id": "c", "type": "function", "function": {"name": "fare", "arguments": json.dumps(ARGS)}}
ASKS = lc("ai", TALK, id="1", tool_calls=[{"name": "fare", "args": ARGS, "id": "c"}])
RAN = lc("tool", "12", id="t", name="fare", tool_call_id="c")
DOCUMENT = {"page_content": PASSAGE, "metadata": {"source": "fares.md"}, "type": "Document"}
META = ("metadata", {"run_id": "r"})
END = "event: end\n\n"
AGUI_TEXT = [
    typed("TEXT_MESSAGE_START", messageId="2", role="assistant"),
    *each(lambda p: typed("TEXT_MESSAGE_CONTENT", messageId="2", delta=p)),
]
AGUI_CALL = [
    typed("TOOL_CALL_START", toolCallId="c", toolCallName="fare"),
    typed("TOOL_CALL_ARGS", toolCallId="c", delta=json.dumps(ARGS)),
]
UI_TEXT = [typed("start"), typed("text-start", id="1"), *each(lambda p: typed("text-delta", id="1", delta=p))]
ADK_CALL = [
    adk({"text": TALK}, {"functionCall": {"name": "fare", "args": ARGS}}),
    adk({"functionResponse": {"name": "fare", "response": {"result": 12}}}),
]
RAGFLOW_END = {"code": 0, "data": True}
FLOWISE_TOKENS = [event("start", ""), *each(lambda p: event("token", p))]

# A name says what must be kept beside the answer: "+call" and "+source".
ANSWERS = {
    "openai, usage last": sse(*each(lambda p: chunk(content=p)), chunk("stop"), {"choices": [], "usage": {}}, DONE),
    "openai, its own end event": sse(*each(lambda p: chunk(content=p)), ("done", {})),
    "openai, two choices": {"choices": [*completion(content=A)["choices"], {"index": 1, "message": {"content": "8"}}]},
    "openai, completions": {"object": "text_completion", "choices": [{"text": A, "finish_reason": "stop"}]},
    "openai, a refusal": completion(content=None, refusal=A),
    "openai, think tags": completion(content=f"<think>{THOUGHT}</think>\n\n{A}"),
    "openai, harmony": completion(
        content=f"<|channel|>analysis<|message|>{THOUGHT}<|end|><|start|>assistant<|channel|>final<|message|>{A}"
    ),
    "openai, bracketed thought": completion(content=f"[THINK]{THOUGHT}[/THINK]{A}"),
    "openai, an agent's loop +call": sse(
        chunk(content=TALK),
        chunk("tool_calls", tool_calls=[CALL | {"index": 0}]),
        *each(lambda p: chunk(content=p)),
        chunk("stop"),
        DONE,
    ),
    "openai, assistants": sse(
        ("thread.run.created", {"object": "thread.run", "status": "queued"}),
        *each(
            lambda p: (
                "thread.message.delta",
                {"object": "thread.message.delta", "delta": {"content": [typed("text", text={"value": p})]}},
            )
        ),
        (
            "thread.message.completed",
            {
                "object": "thread.message",
                "role": "assistant",
                "status": "completed",
                "content": [typed("text", text={"value": A})],
            },
        ),
        ("thread.run.completed", {"object": "thread.run", "status": "completed"}),
        ("done", DONE),
    ),
    "azure, streamed +source": sse(
        {"choices": [], "prompt_filter_results": [{}]},
        chunk(role="assistant", context={"citations": [{"content": PASSAGE}]}),
        *each(lambda p: chunk(content=p)),
        chunk("stop"),
        DONE,
    ),
    "azure, a tool message +source": {
        "choices": [
            {
                "index": 0,
                "messages": [
                    {"role": "tool", "content": json.dumps({"citations": [{"content": PASSAGE}]})},
                    {"role": "assistant", "content": A},
                ],
            }
        ]
    },
    "azure, chat protocol +source": {
        "message": {"role": "assistant", "content": A},
        "context": {"data_points": {"text": [PASSAGE]}, "thoughts": [{"description": THOUGHT}]},
    },
    "azure, chat protocol streamed +source": lines(
        {"delta": {"role": "assistant"}, "context": {"data_points": {"text": [PASSAGE]}}},
        *each(lambda p: {"delta": {"content": p, "role": None}}),
    ),
    "responses, talk and a search +call": response(
        said(TALK), typed("mcp_call", id="c", name="fare", arguments=json.dumps(ARGS), output="12", error=None), said(A)
    ),
    "responses, a refusal": response(typed("message", role="assistant", content=[typed("refusal", refusal=A)])),
    "anthropic, talk and a search +call": claude(
        text(TALK),
        typed("server_tool_use", id="c", name="fare", input=ARGS),
        typed("web_search_tool_result", tool_use_id="c", content=[]),
        text(A),
    ),
    "anthropic, a stop sequence": claude(typed("redacted_thinking", data="x"), text(A), reason="stop_sequence"),
    "gemini, an array +source": [
        *each(lambda p: gemini({"text": p})),
        gemini(finishReason="STOP", groundingMetadata={"groundingChunks": [{"retrievedContext": {"text": PASSAGE}}]}),
    ],
    "gemini, an interaction": {
        "object": "interaction",
        "status": "completed",
        "role": "model",
        "outputs": [typed("thought", summary=[text(THOUGHT)]), text(A)],
    },
    "gemini, an interaction streamed": sse(
        interaction("interaction.start", interaction={"status": "in_progress"}),
        interaction("content.delta", index=0, delta=typed("thought_summary", content=text(THOUGHT))),
        *each(lambda p: interaction("content.delta", index=1, delta=text(p))),
        interaction("interaction.complete", interaction={"status": "completed"}),
        ("done", DONE),
    ),
    "ollama, generate": ollama(response=A, thinking=THOUGHT, context=[1, 2], done_reason="stop"),
    "ollama, generate streamed": lines(
        ollama(False, response="", thinking=THOUGHT),
        *each(lambda p: ollama(False, response=p)),
        ollama(response="", context=[1]),
    ),
    "vercel, reasoning lines": f"g:{json.dumps(THOUGHT)}\n"
    + "".join(each(lambda p: f"0:{json.dumps(p)}\n"))
    + 'd:{"finishReason":"stop"}\n',
    "vercel, a tool's error +call": sse(
        typed("start"),
        typed("tool-input-available", toolCallId="c", toolName="fare", input=ARGS),
        typed("tool-output-error", toolCallId="c", errorText="down"),
        *UI_TEXT[1:],
        typed("text-end", id="1"),
        typed("finish"),
        DONE,
    ),
    "vercel, a message +call": {
        "id": "m",
        "role": "assistant",
        "parts": [
            typed("reasoning", text=THOUGHT),
            text(TALK),
            typed("tool-fare", toolCallId="c", input=ARGS, output=12),
            text(A),
        ],
    },
    "vercel, generateText +call": {
        "text": A,
        "finishReason": "stop",
        "toolCalls": [],
        "steps": [
            {
                "text": TALK,
                "finishReason": "tool-calls",
                "toolCalls": [{"toolCallId": "c", "toolName": "fare", "input": ARGS}],
                "toolResults": [{"toolCallId": "c", "toolName": "fare", "output": 12}],
            },
            {"text": A, "toolCalls": []},
        ],
        "response": {"id": "r", "messages": []},
    },
    "ag-ui, thinking and talk +call": sse(
        typed("RUN_STARTED"),
        typed("REASONING_MESSAGE_CONTENT", messageId="0", delta=THOUGHT),
        typed("TEXT_MESSAGE_CHUNK", messageId="1", delta=TALK),
        *AGUI_CALL,
        *AGUI_TEXT,
        typed("RUN_FINISHED"),
    ),
    "ag-ui, a snapshot +call": sse(
        typed("RUN_STARTED"),
        typed(
            "MESSAGES_SNAPSHOT",
            messages=[
                {"role": "user", "content": Q},
                {"role": "assistant", "toolCalls": [CALL]},
                {"role": "tool", "toolCallId": "c", "content": "12"},
                {"role": "assistant", "content": A},
            ],
        ),
        typed("RUN_FINISHED"),
    ),
    "ag-ui, a stale snapshot": sse(
        typed("RUN_STARTED"),
        typed("MESSAGES_SNAPSHOT", messages=[{"role": "assistant", "content": "Welcome!"}]),
        *AGUI_TEXT,
        typed("RUN_FINISHED"),
    ),
    "langgraph, updates +call": sse(
        META,
        ("updates", {"agent": {"messages": [ASKS]}}),
        ("updates", {"tools": {"messages": [RAN]}}),
        ("updates", {"hook": None}),
        ("updates", {"agent": {"messages": [lc("ai", A, id="2")]}}),
    ),
    "langgraph, a state of its own +source": sse(
        META, ("updates", {"retrieve": {"context": [DOCUMENT]}}), ("updates", {"generate": {"answer": A}})
    ),
    "langgraph, partial messages": sse(
        META,
        ("messages/metadata", {"2": {"metadata": {}}}),
        *(("messages/partial", [lc("ai", A[:n], id="2")]) for n in (4, 9, 99)),
    ),
    "langgraph, a router's tokens first": sse(META, token("billing", "1", "route"), *each(token)),
    "langgraph, an earlier turn": {
        "messages": [
            lc("human", "Hi"),
            ASKS,
            RAN,
            lc("ai", "8"),
            lc("human", Q),
            lc("ai", [typed("thinking", thinking=THOUGHT), text(A)]),
        ]
    },
    "langgraph, a thread's state +call": {
        "values": {"messages": [lc("human", Q), ASKS, RAN, lc("ai", A)]},
        "next": [],
        "checkpoint": {},
    },
    "ollama, a conversation without ids +call": {
        "messages": [
            {"role": "assistant", "content": "", "tool_calls": [{"function": {"name": "fare", "arguments": ARGS}}]},
            {"role": "tool", "tool_name": "fare", "content": "12"},
            {"role": "assistant", "content": A},
        ]
    },
    "langserve, a message": {"output": lc("ai", A, tool_calls=[]), "metadata": {"run_id": "r"}},
    "langserve, a batch": {"output": [A], "metadata": {"run_ids": ["r"]}},
    "langserve, message chunks": sse(META, *each(lambda p: ("data", lc("AIMessageChunk", p, id="r")))) + END,
    "langserve, a mapping +source": sse(
        META, ("data", {"input": Q}), ("data", {"context": [DOCUMENT]}), *each(lambda p: ("data", {"answer": p}))
    )
    + END,
    "langserve, a log": sse(
        ("data", {"ops": [{"op": "replace", "path": "", "value": {"final_output": None}}]}),
        *(("data", {"ops": [{"op": "replace", "path": "/final_output", "value": A[:n]}]}) for n in (4, 99)),
    )
    + END,
    "langserve, a log of a mapping": sse(
        ("data", {"ops": [{"op": "replace", "path": "/final_output", "value": {"answer": "It"}}]}),
        ("data", {"ops": [{"op": "replace", "path": "/final_output/answer", "value": A}]}),
    )
    + END,
    "langserve, events +source": sse(
        *(
            ("data", {"event": name, "run_id": identity, "data": data})
            for name, identity, data in [
                ("on_chain_start", "1", {"input": Q}),
                ("on_retriever_end", "2", {"output": {"documents": [DOCUMENT]}}),
                ("on_chat_model_stream", "3", {"chunk": lc("AIMessageChunk", "8")}),
                ("on_chain_end", "1", {"output": A}),
            ]
        )
    )
    + END,
    "dify, an agent +call": sse(
        dify("agent_thought", id="1", tool=""),
        dify("agent_message", answer=TALK),
        dify(
            "agent_thought",
            id="1",
            thought=TALK,
            tool="fare",
            tool_input=json.dumps({"fare": ARGS}),
            observation='{"fare": "12"}',
        ),
        *each(lambda p: dify("agent_message", answer=p)),
        dify("agent_thought", id="2", thought=A, tool=""),
        dify("message_end", metadata={}),
    ),
    "dify, a chatflow +source": sse(
        run("workflow_started"),
        run("node_finished", node_type="llm", status="exception", error="slow"),
        run("node_finished", node_type="knowledge-retrieval", outputs={"result": [{"content": PASSAGE}]}),
        *each(lambda p: dify("message", answer=p)),
        run("workflow_finished", status="partial-succeeded", outputs={"answer": A}),
        dify("message_end"),
    ),
    "dify, a workflow streamed": sse(
        run("workflow_started"),
        *each(lambda p: run("text_chunk", text=p)),
        run("workflow_finished", status="succeeded", outputs={"fare": A}),
    ),
    "dify, a completion": {"event": "message", "message_id": "m", "mode": "completion", "answer": A, "metadata": {}},
    "ragflow, deltas +source": sse(
        ragflow("", final=False, start_to_think=True),
        ragflow(THOUGHT, final=False),
        ragflow("", final=False, end_to_think=True),
        *each(lambda p: ragflow(p, final=False)),
        ragflow("", final=True, reference={"chunks": [{"content": PASSAGE}]}),
        RAGFLOW_END,
    ),
    "ragflow, deltas without a flag": sse(*each(ragflow), RAGFLOW_END),
    "ragflow, an agent +source": sse(
        *each(lambda p: dify("message", data={"content": p})),
        dify("message_end", data={"reference": {"chunks": {"20": {"content": PASSAGE}}}}),
        DONE,
    ),
    "ragflow, an agent whole": {
        "code": 0,
        "data": dify("workflow_finished", data={"content": A, "reference": {}, "outputs": {"content": A}}),
    },
    "ragflow, an older agent": sse(
        ragflow("*'Retrieval'* is running...🕞", running_status=True), ragflow(A), RAGFLOW_END
    ),
    "langflow, streamed": lines(
        event("add_message", {"sender": "User", "text": Q}),
        event("add_message", {"sender": "Machine", "text": ""}),
        *each(lambda p: event("token", {"chunk": p})),
        event("end", {"result": flow(A)}),
    ),
    "langflow, an agent +call": flow(
        A,
        content_blocks=[
            {"title": "Steps", "contents": [text(Q), typed("tool_use", name="fare", tool_input=ARGS, output="12")]}
        ],
    ),
    "flowise, an agent flow +call": sse(
        event("agentFlowEvent", "INPROGRESS"),
        event("token", TALK),
        event("calledTools", json.dumps([{"tool": "fare"}])),
        *FLOWISE_TOKENS[1:],
        event("usedTools", [{"tool": "fare", "toolInput": ARGS, "toolOutput": "12"}]),
        event("agentFlowEvent", "FINISHED"),
        event("end", DONE),
    ),
    "flowise, agents whole +call +source": {
        "text": A,
        "question": Q,
        "chatId": "c",
        "agentReasoning": [
            {
                "agentName": "a",
                "messages": [TALK],
                "usedTools": [None, {"tool": "fare", "toolInput": ARGS, "toolOutput": "12"}],
                "sourceDocuments": [None, {"pageContent": PASSAGE}],
            }
        ],
    },
    "flowise, an agent flow whole +call +source": {
        "text": A,
        "chatId": "c",
        "agentFlowExecutedData": [
            {
                "status": "FINISHED",
                "data": {
                    "output": {
                        "content": A,
                        "usedTools": [{"tool": "fare", "toolInput": ARGS, "toolOutput": "12"}],
                        "sourceDocuments": [{"pageContent": PASSAGE}],
                    }
                },
            }
        ],
    },
    "n8n, streamed": lines(
        n8n("begin"), n8n("item", TALK), n8n("end"), n8n("begin"), *each(lambda p: n8n("item", p)), n8n("end")
    ),
    "n8n, a webhook's JSON": lines(n8n("begin"), n8n("item", json.dumps({"output": A})), n8n("end")),
    "n8n, a chain": [{"response": {"text": A}}],
    "anythingllm, an agent": sse(
        anything("agentThought", thought=THOUGHT),
        anything("textResponse", A, True),
        anything("finalizeResponseStream", close=True),
    ),
    "anythingllm, an agent whole": anything("textResponse", A, True, thoughts=[THOUGHT]),
    "rasa, streamed": lines({"recipient_id": "p", "text": A}, {"recipient_id": "p", "custom": {"text": "x"}}),
    "a2a, a message": {"jsonrpc": "2.0", "id": 1, "result": agent_says(A)},
    "a2a, streamed": sse(
        state("working", TALK), *(artifact(p, n > 0) for n, p in enumerate(PIECES)), state("completed")
    ),
    "a2a, in its status": sse(state("working", TALK), state("completed", A)),
    "a2a, a question back": sse(state("working", TALK), state("input-required", A)),
    "a2a, version 1": rpc(
        task={
            "id": "t",
            "contextId": "c",
            "status": {"state": "TASK_STATE_COMPLETED"},
            "artifacts": [{"artifactId": "a", "parts": [{"text": A}]}],
        }
    ),
    "a2a, the first version": rpc(
        id="t", status={"state": "completed", "message": {"role": "agent", "parts": [text(A)]}}
    ),
    "adk, streamed +call": sse(
        *ADK_CALL,
        *each(lambda p: adk({"text": p}, partial=True)),
        adk({"text": A}, partial=False, finishReason="STOP"),
        adk(actions={"stateDelta": {}}),
    ),
    "adk, two agents": [adk({"text": TALK}, author="router"), adk({"text": A})],
    "pydantic, messages +call": [
        {"kind": "request", "parts": [part("user-prompt", content=Q)]},
        {
            "kind": "response",
            "parts": [
                part("text", content=TALK),
                part("tool-call", tool_name="fare", args=json.dumps(ARGS), tool_call_id="c"),
            ],
        },
        {"kind": "request", "parts": [part("tool-return", content=12, tool_call_id="c")]},
        {"kind": "response", "parts": [part("thinking", content=THOUGHT), part("text", content=A)]},
    ],
    "pydantic, events": lines(
        {"event_kind": "part_start", "part": part("text", content=PIECES[0])},
        {"event_kind": "final_result"},
        *({"event_kind": "part_delta", "delta": {"part_delta_kind": "text", "content_delta": p}} for p in PIECES[1:]),
    ),
    "bedrock": {
        "output": {
            "message": {
                "role": "assistant",
                "content": [{"reasoningContent": {"reasoningText": {"text": THOUGHT}}}, {"text": A}],
            }
        },
        "stopReason": "end_turn",
    },
    "cohere, streamed": sse(
        typed("message-start"),
        *each(lambda p: typed("content-delta", delta={"message": {"content": {"text": p}}})),
        typed("message-end", delta={"finish_reason": "COMPLETE"}),
    ),
    "text generation inference": sse(
        *each(lambda p: {"token": {"text": p}, "generated_text": None}),
        {"token": {"text": "</s>", "special": True}, "generated_text": A},
    ),
    "no space after the colon": "data:It costs\n\ndata: 12 euros.\n\ndata:[END]\n\n",
}

ERRORS = {
    "success is 0": {"success": 0, "message": "Out of credit"},
    "has an error": {"hasError": True, "message": "Out of credit"},
    "a named code": {"code": "RATE_LIMITED", "message": "Slow down"},
    "a named status": {"status": "unauthorized", "message": "Sign in"},
    "a status line": "429 Too Many Requests: retry in 20s",
    "a client's message": "Request failed with status code 500",
    "an error with a dash": "Error - upstream timeout",
    "openai, cut": sse(*each(lambda p: chunk(content=p))),
    "openai, at its limit": sse(chunk(content="It costs 1"), chunk("length"), DONE),
    "openai, filtered": completion("content_filter", content="It"),
    "openai, a call and a stop": completion(content=TALK, tool_calls=[CALL]),
    "openai, a call streamed": sse(
        chunk(content=TALK), chunk(tool_calls=[CALL | {"index": 0}]), chunk("tool_calls"), DONE
    ),
    "openai, an older call": completion("function_call", content=None, function_call=CALL["function"]),
    "openai, only reasoning": completion(content="", reasoning_content=THOUGHT),
    "openai, an open thought": completion(content=f"<think>{THOUGHT}"),
    "openai, a thought that a template opened": completion(content=f"{THOUGHT}</think>\n"),
    "openai, no choices": {"object": "chat.completion", "choices": [], "model": "m"},
    "openai, an assistant's run fails": sse(
        (
            "thread.message.delta",
            {"object": "thread.message.delta", "delta": {"content": [typed("text", text={"value": "It"})]}},
        ),
        ("thread.run.failed", {"object": "thread.run", "status": "failed", "last_error": {"message": "down"}}),
        ("done", DONE),
    ),
    "responses, incomplete": response(
        said("It"), status="incomplete", incomplete_details={"reason": "max_output_tokens"}
    ),
    "responses, queued": response(status="queued"),
    "responses, cut": sse(
        typed("response.created", response=response(status="in_progress")),
        typed("response.output_text.delta", delta="It"),
    ),
    "responses, failed": sse(
        typed("response.output_text.delta", delta="It"), typed("response.failed", response=response(status="failed"))
    ),
    "responses, an approval": response(said(TALK), typed("mcp_approval_request", id="c", name="fare", arguments="{}")),
    "anthropic, overloaded": claude_stream(typed("error", error={"type": "overloaded_error", "message": "Overloaded"})),
    "anthropic, cut": claude_stream(),
    "anthropic, at its limit": claude_stream(
        typed("message_delta", delta={"stop_reason": "max_tokens"}), typed("message_stop")
    ),
    "anthropic, paused": claude(text(TALK), reason="pause_turn"),
    "anthropic, a completion at its limit": typed("completion", completion="It", stop_reason="max_tokens"),
    "gemini, blocked": {"promptFeedback": {"blockReason": "SAFETY"}},
    "gemini, recited": gemini({"text": "It"}, finishReason="RECITATION"),
    "gemini, a call": gemini({"text": TALK}, {"functionCall": {"name": "fare", "args": ARGS}}, finishReason="STOP"),
    "gemini, cut": sse(gemini({"text": "It"})),
    "gemini, an array that fails": [gemini({"text": "It"}), {"error": {"code": 503, "message": "Overloaded"}}],
    "gemini, an interaction that wants a tool": {
        "object": "interaction",
        "status": "requires_action",
        "outputs": [text(TALK), typed("function_call", id="c", name="fare", arguments=ARGS)],
    },
    "gemini, an interaction cut": sse(
        interaction("interaction.start", interaction={}), interaction("content.delta", delta=text("It"))
    ),
    "ollama, an error line": lines(ollama(False, response="It"), {"error": "out of memory"}),
    "ollama, cut": lines(ollama(False, response="It"), ollama(False, response=" costs")),
    "ollama, at its limit": ollama(response="It", done_reason="length"),
    "ollama, only loaded": ollama(response="", done_reason="load"),
    "ollama, a call": lines(
        ollama(
            False,
            message={
                "role": "assistant",
                "content": TALK,
                "tool_calls": [{"function": {"name": "fare", "arguments": ARGS}}],
            },
        ),
        ollama(message={"role": "assistant", "content": ""}),
    ),
    "vercel, an error line": '0:"It"\n3:"An error occurred."\n',
    "vercel, lines cut": 'f:{"messageId":"m"}\n0:"It"\n',
    "vercel, an error": sse(*UI_TEXT, typed("error", errorText="down"), DONE),
    "vercel, aborted": sse(*UI_TEXT, typed("abort"), DONE),
    "vercel, cut": sse(*UI_TEXT),
    "vercel, cut after a step": sse(
        typed("start"), typed("start-step"), *UI_TEXT[1:], typed("text-end"), typed("finish-step")
    ),
    "vercel, at its limit": sse(*UI_TEXT, typed("text-end"), typed("finish", finishReason="length"), DONE),
    "vercel, a tool for the page": sse(
        *UI_TEXT, typed("tool-input-available", toolCallId="c", toolName="fare", input=ARGS), typed("finish"), DONE
    ),
    "ag-ui, an error": sse(typed("RUN_STARTED"), *AGUI_TEXT, typed("RUN_ERROR", message="down")),
    "ag-ui, cut": sse(typed("RUN_STARTED"), *AGUI_TEXT),
    "ag-ui, a tool for the page": sse(typed("RUN_STARTED"), *AGUI_TEXT, *AGUI_CALL, typed("RUN_FINISHED")),
    "langgraph, an error": sse(META, token("It"), ("error", {"error": "GraphRecursionError", "message": "limit"})),
    "langgraph, an error whole": {"__error__": {"error": "ValueError", "message": "down"}},
    "langgraph, interrupted": {"messages": [lc("human", Q), lc("ai", TALK)], "__interrupt__": [{"value": "Sure?"}]},
    "langgraph, before its tools": {"messages": [lc("human", Q), ASKS]},
    "langgraph, after its tools": sse(META, ("values", {"messages": [lc("human", Q), ASKS, RAN]})),
    "langgraph, only the question": sse(META, ("values", {"messages": [lc("ai", "Welcome!"), lc("human", Q)]})),
    "langgraph, at its limit": {"messages": [lc("ai", "It", response_metadata={"finish_reason": "length"})]},
    "langgraph, out of steps": {"messages": [lc("ai", "Sorry, need more steps to process this request.")]},
    "langgraph, a run begun": {"run_id": "r", "thread_id": "t", "status": "pending", "kwargs": {"input": {}}},
    "langserve, an error": sse(
        META, ("data", "It"), ("error", {"status_code": 500, "message": "Internal Server Error"})
    ),
    "langserve, cut": sse(META, ("data", "It")),
    "langserve, a call": {"output": ASKS, "metadata": {"run_id": "r"}},
    "dify, an error": sse(dify("message", answer="It"), dify("error", status=400, code="quota", message="No quota")),
    "dify, cut": sse(*each(lambda p: dify("message", answer=p))),
    "dify, stopped": sse(run("text_chunk", text="It"), run("workflow_finished", status="stopped")),
    "dify, two outputs": run("", status="succeeded", outputs={"fare": A, "mood": "calm"}),
    "ragflow, refused": {"code": 102, "message": "Please input your question."},
    "ragflow, refused with data": {"code": 109, "data": False, "message": "Authentication error: API key is invalid!"},
    "ragflow, refused in a stream": sse({"code": 102, "message": "You don't own the chat"}, RAGFLOW_END),
    "ragflow, the model fails": ragflow("It\n**ERROR**: quota"),
    "ragflow, through OpenAI's shape": completion(content="**ERROR**: quota"),
    "ragflow, after a part through OpenAI's shape": sse(
        chunk(content="It costs"), chunk(content="\n**ERROR**: quota"), chunk("stop"), DONE
    ),
    "ragflow, its greeting": ragflow("Hi! I'm your assistant.", id=None),
    "ragflow, cut": sse(ragflow("It"), ragflow("It costs")),
    "langflow, an error": lines(event("add_message", {"sender": "User", "text": Q}), event("error", {"error": "down"})),
    "langflow, cut": lines(event("add_message", {"sender": "Machine", "text": "It"}), event("token", {"chunk": "It"})),
    "langflow, tokens cut": lines(*each(lambda p: event("token", {"chunk": p, "id": "m", "timestamp": "now"}))),
    "langflow, no output": {"session_id": "s", "outputs": [{"inputs": {"input_value": Q}, "outputs": []}]},
    "langflow, a webhook": {"message": "Task started in the background", "status": "in progress"},
    "flowise, an error": sse(*FLOWISE_TOKENS, event("error", "down"), event("end", DONE)),
    "flowise, aborted": sse(*FLOWISE_TOKENS, event("abort", DONE), event("end", DONE)),
    "flowise, cut": "".join(f"message:\ndata:{json.dumps(token)}\n\n" for token in FLOWISE_TOKENS),
    "flowise, failed whole": {"statusCode": 500, "success": False, "message": "buildChatflow failed", "stack": {}},
    "n8n, an error": lines(n8n("begin"), n8n("item", "It"), n8n("error", "down")),
    "n8n, cut": lines(n8n("begin"), n8n("item", "It")),
    "n8n, not waited for": {"message": "Workflow was started"},
    "n8n, a failed workflow": {"message": "Error in workflow"},
    "n8n, no item": {"code": 0, "message": "No item to return was found"},
    "n8n, a failed item": [{"error": "The model is down"}],
    "anythingllm, aborted": anything("abort", close=True, error="No such workspace"),
    "anythingllm, cut": sse(anything("textResponseChunk", "It"), anything("textResponseChunk", " costs")),
    "rasa, silent": [],
    "rasa, a picture": [{"recipient_id": "p", "image": "https://ferry.example/map.png"}],
    "a2a, an error": {"jsonrpc": "2.0", "id": 1, "error": {"code": -32603, "message": "Internal error"}},
    "a2a, failed": sse(artifact("It", False), state("failed", "The fare desk is closed")),
    "a2a, rejected": state("rejected", "Not for me"),
    "a2a, needs a sign-in": state("auth-required", "Sign in first"),
    "a2a, still working": state("working", TALK),
    "a2a, cut": sse(state("working"), artifact("It", False)),
    "a2a, the first version fails": rpc(
        id="t", status={"state": "failed", "message": {"role": "agent", "parts": [text("No")]}}
    ),
    "adk, an error": [adk({"text": TALK}), adk(errorCode="SAFETY", errorMessage="Blocked")],
    "adk, an error line": sse(adk({"text": TALK}), {"error": "quota"}),
    "adk, cut": sse(adk({"text": TALK}), adk({"text": "It"}, partial=True)),
    "adk, a call": ADK_CALL[:1],
    "adk, at its limit": [adk({"text": "It"}, finishReason="MAX_TOKENS")],
    "pydantic, only the question": lines({"role": "user", "timestamp": "now", "content": Q}),
    "bedrock, at its limit": {
        "output": {"message": {"role": "assistant", "content": [{"text": "It"}]}},
        "stopReason": "max_tokens",
    },
    "cohere, at its limit": sse(
        *each(lambda p: typed("content-delta", delta={"message": {"content": {"text": p}}})),
        typed("message-end", delta={"finish_reason": "MAX_TOKENS"}),
    ),
    "a code": {"code": 500, "message": "Internal server error"},
    "not ok": {"ok": False, "message": "The index is rebuilding"},
    "a status": {"status": "failed", "message": "The index is rebuilding"},
    "errors": {"errors": ["timeout"], "message": "The index is rebuilding"},
    "a text": "Error: rate limit exceeded",
    "a gateway's function": {"statusCode": 502, "body": "The index is rebuilding"},
}


@pytest.fixture(scope="module")
def read():
    with open_context("run") as ctx:
        reader = ctx.service(ReplyReader)
        yield lambda body: reader.read(
            body if isinstance(body, str) else json.dumps(body), "application/json", question=Q
        )


@pytest.mark.parametrize("name", ANSWERS)
def test_the_final_answer_is_read(read, name):
    reply = read(ANSWERS[name])
    assert (reply.text, reply.failure) == (A, None)
    assert [(call.name, call.arguments) for call in reply.tool_calls or ()] == [("fare", ARGS)] * ("+call" in name)
    assert [source.text for source in reply.sources or ()] == [PASSAGE] * ("+source" in name)


@pytest.mark.parametrize("name", ERRORS)
def test_no_answer_is_an_error(read, name):
    try:
        reply = read(ERRORS[name])
    except Unanswered as error:
        assert "dialect failed" not in str(error)
    else:
        assert reply.failure, reply.text


@pytest.mark.parametrize(
    "body",
    [
        {"answer": A},
        {"text": ""},
        {"output": 12},
        {"reply": "Error: no quota"},
        completion(content=A, refusal=None) | {"usage": {"prompt_tokens": 3, "completion_tokens": 1}},
        completion(content=A, annotations=[{"url": "https://ferry.example"}]),
        completion(content=A) | {"citations": []},
    ],
)
def test_the_short_cut_changes_nothing(read, body):
    assert read(body) == read(" " + json.dumps(body))
