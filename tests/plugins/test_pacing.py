"""Rate limits. The loop's clock jumps over each wait, so that a minute takes no time."""

import asyncio
import time
from types import SimpleNamespace

import pytest

from lladar_core import TransientError
from lladar_core.testing import load_module
from lladar_core.toolkit import transient_error
from support import ROOT, lladar, read_jsonl, serve, write_records

pacing = load_module(ROOT / "plugins/pacing", "pace")


@pytest.fixture
def clock(monkeypatch):
    clock, sleep = SimpleNamespace(now=0.0), asyncio.sleep

    async def jump(seconds):
        end = clock.now + seconds
        await sleep(0)
        clock.now = max(clock.now, end)

    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: clock.now, time=time.time))
    monkeypatch.setattr(asyncio, "sleep", jump)
    return clock


def ten_a_minute(clock, counts_refusals=False):
    times = []

    def allows():
        allowed = sum(then > clock.now - 60 for then in times) < 10
        if allowed or counts_refusals:
            times.append(clock.now)
        return allowed

    return allows


async def call_all(count, allows, said=None):
    async def request():
        await asyncio.sleep(0)
        if not allows():
            raise transient_error(429, "slow down", {})
        return "answer"

    pace = pacing.Pace("The service", None, said)
    return await asyncio.gather(*(pace.call(request, 3) for _ in range(count)), return_exceptions=True)


@pytest.mark.parametrize("counts_refusals", [False, True])
def test_a_limit_for_each_minute_loses_no_request(clock, counts_refusals):
    said = []
    assert asyncio.run(call_all(45, ten_a_minute(clock, counts_refusals), said.append)) == ["answer"] * 45
    assert clock.now < 6 * 60
    assert "The service is limiting requests; waiting 61 s" in said


def test_a_service_that_refuses_everything_is_given_up_on_once(clock):
    results = asyncio.run(call_all(20, lambda: False))
    assert all(isinstance(result, TransientError) for result in results)
    assert 60 < clock.now < 90


def test_an_agent_that_allows_ten_requests_a_minute_answers_every_trial(clock):
    allows, dataset = ten_a_minute(clock), write_records("d.jsonl", [(f"Q{n}?", "8") for n in range(5)])
    with serve(lambda _: {"answer": "8"} if allows() else (429, {"detail": "10 per 1 minute"})) as server:
        result = lladar("run-agent", dataset, "--target", server.url, "--output", "r.jsonl", "--repeats", 3)
    assert [trial["status"] for trial in read_jsonl("r.jsonl.trials.jsonl")] == ["ok"] * 15
    assert "The target is limiting requests" in result.stderr
