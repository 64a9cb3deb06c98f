"""Measures what the model judge costs: 1,000 records of three identical trials, a 100 ms model, concurrency 32.

python tests/benchmarks/model_judge.py
"""

import asyncio
import json
import os
import sys
import tempfile
import time
from pathlib import Path

from aiohttp import web

from lladar_core import run_agent
from lladar_core.toolkit import json_lines, publish

RECORDS, CONCURRENCY, LATENCY, ROUNDS = 1000, 32, 0.1, 3
VERDICT = json.dumps({"reason": "It agrees.", "correct": True, "refused": False, "unsure": False})


async def measure(responses):
    """The model's own clock gives the time of the calls, from the first request to the last reply."""
    sizes, moments = [], []

    async def complete(request):
        moments.append(time.perf_counter())
        sizes.append(len(await request.read()))
        await asyncio.sleep(LATENCY)
        moments.append(time.perf_counter())
        return web.json_response({"choices": [{"message": {"content": VERDICT}, "finish_reason": "stop"}]})

    runner = web.ServerRunner(web.Server(complete))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    environment = os.environ | {"OPENAI_BASE_URL": f"http://127.0.0.1:{runner.addresses[0][1]}", "OPENAI_API_KEY": "x"}
    command = f"-m lladar_core eval {responses} --model openai:timed --concurrency {CONCURRENCY} --force --no-verbose"
    began = time.perf_counter()
    process = await asyncio.create_subprocess_exec(
        sys.executable, *command.split(), env=environment, stdout=asyncio.subprocess.DEVNULL
    )
    assert await process.wait() == 0
    whole, calling, ideal = time.perf_counter() - began, moments[-1] - moments[0], RECORDS * LATENCY / CONCURRENCY
    await runner.cleanup()
    print(
        f"{len(sizes):,} calls of at most {max(sizes):,} bytes in {calling:.2f} s, "
        f"{calling / ideal:.2f}x the ideal {ideal:.2f} s; the whole command took {whole:.2f} s"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        records = ({"question": f"How long is item {n} kept?", "expected_answer": f"{n} days"} for n in range(RECORDS))
        publish({Path("dataset.jsonl"): json_lines(records)})
        run_agent("dataset.jsonl", "responses.jsonl", answer=lambda _: "About a month.", model="none", verbose=False)
        for _ in range(ROUNDS):
            asyncio.run(measure("responses.jsonl"))
