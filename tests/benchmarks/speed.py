"""Measures what the harness costs, beside a bare aiohttp loop and any other tools that are installed.

    python tests/benchmarks/speed.py [startup latency throughput scale sources generation] [--peers DIR --installed DIR]

`--peers` is a folder with `echo_agent.py` and `peers.py`, which run other tools on the same questions.
"""

import argparse
import asyncio
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path

LLADAR = str(Path(sys.executable).with_name("lladar"))
CONCURRENCY = 64
QUIET = ["--model", "none", "--force", "--no-verbose"]
# An installed program has its bytecode cached.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
BARE_LOOP = """
import aiohttp, asyncio, json, sys
cases = map(json.loads, open("d.jsonl"))
async def work(session, results):
    for case in cases:
        body = {"model": "echo", "messages": [{"role": "user", "content": case["question"]}]}
        async with session.post(sys.argv[1] + "/v1/chat/completions", json=body) as response:
            answer = (await response.json())["choices"][0]["message"]["content"]
        print(json.dumps(case | {"answer": answer, "right": answer == case["expected_answer"]}), file=results)
async def main():
    async with aiohttp.ClientSession() as session:
        with open("bare.jsonl", "w", buffering=1) as results:
            await asyncio.gather(*(work(session, results) for _ in range(64)))
asyncio.run(main())
"""


@dataclass
class Cost:
    wall: float = 0
    cpu: float = 0
    mebibytes: float = 0

    def __str__(self):
        return f"{self.wall:7.3f} s wall {self.cpu:7.2f} s CPU {self.mebibytes:5.0f} MiB"


def cost_of(*commands):
    """Of running the commands in a row, start-up included."""
    cost = Cost()
    for command in commands:
        began = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, env=ENVIRONMENT)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, command
        cost.wall += time.perf_counter() - began
        cost.cpu += usage.ru_utime + usage.ru_stime
        cost.mebibytes = max(cost.mebibytes, usage.ru_maxrss / 1024)
    return cost


def paired(jobs, measure="wall", rounds=11):
    """The jobs take turns, so that a slow spell of the machine falls on all. Each is set against the first job."""
    turns = [{name: cost_of(*commands) for name, commands in jobs.items()} for _ in range(rounds)]
    floor = next(iter(jobs))
    for name in jobs:
        typical = Cost(*map(statistics.median, zip(*(astuple(turn[name]) for turn in turns), strict=True)))
        ratios = [getattr(turn[name], measure) / getattr(turn[floor], measure) for turn in turns]
        low, middle, high = statistics.quantiles(ratios)
        show(name, typical, "" if name == floor else f"{middle:.2f}x the {measure} (quartiles {low:.2f}, {high:.2f})")


async def serve_sums(latency):
    async def talk(reader, writer):
        while head := await reader.readline():
            head += await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head.lower())[1]))
            total = sum(map(int, re.search(rb"(\d+) plus (\d+)", body).groups()))
            await asyncio.sleep(latency)
            reply = b'{"choices": [{"message": {"content": "%d"}}]}' % total
            status = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n"
            writer.write(status + b"Content-Length: %d\r\n\r\n%s" % (len(reply), reply))

    server = await asyncio.start_server(talk, "127.0.0.1", 0, backlog=512)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", flush=True)
    await server.serve_forever()


@contextmanager
def agent(latency, peers):
    script = [peers / "echo_agent.py", "--latency"] if peers else [Path(__file__).resolve(), "--serve"]
    with subprocess.Popen([sys.executable, *script, str(latency)], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://[\d.:]+", process.stdout.readline())[0]
        finally:
            process.kill()


def run_and_judge(size, url):
    """Writes the questions, and returns the commands."""
    with Path("d.jsonl").open("w") as dataset:
        for a in range(size):
            record = {"question": f"What is {a} plus {a * 37 % 101}?", "expected_answer": str(a + a * 37 % 101)}
            print(json.dumps(record), file=dataset)
    run = ["run-agent", "d.jsonl", "--target", f"openai:{url}/v1", "--repeats", 1, "--concurrency", CONCURRENCY]
    commands = [run, ["eval", "responses.jsonl", "--fail-under", 1]]
    return [[LLADAR, *command, *QUIET] for command in commands]


def show(name, cost, note=""):
    print(f"  {name:<34}{cost}  {note}", flush=True)


def startup(arguments):
    """--version and --help, against importing click"""
    ours = {flag: [[LLADAR, flag]] for flag in ("--version", "--help")}
    paired({"import click": [[sys.executable, "-c", "import click"]], **ours}, rounds=41)


def latency(arguments):
    """1,000 questions, a 100 ms agent"""
    with agent(0.1, arguments.peers) as url:
        apart = run_and_judge(1000, url)
        together = [[LLADAR, "check", "--dataset", *apart[0][2:], "--fail-under", 1]]
        bare = [[sys.executable, "-c", BARE_LOOP, url]]
        paired({"bare loop": bare, "run-agent and eval": apart, "check, with reports": together})
        for peer in ("deepeval", "promptfoo", "inspect") if arguments.installed else ():
            turns = [(cost_of(*bare), peer_cost(peer, url, arguments)) for _ in range(3)]
            floor, cost = sorted(turns, key=lambda turn: turn[1].wall / turn[0].wall)[1]
            show(peer, cost, f"{cost.wall / floor.wall:.2f}x the wall")


def peer_cost(peer, url, arguments):
    command = [sys.executable, arguments.peers / "peers.py", peer, "1000", str(CONCURRENCY), url]
    result = json.loads(subprocess.check_output([*command, "--installed", arguments.installed]))
    return Cost(result["wall_s"], result["cpu_s"], result["peak_rss_mib"])


def throughput(arguments):
    """10,000 questions, an instant agent"""
    with agent(0, arguments.peers) as url:
        bare = [[sys.executable, "-c", BARE_LOOP, url]]
        paired({"bare loop": bare, "run-agent and eval": run_and_judge(10_000, url)}, "cpu")


RECORDED_RUN = """
import random, sys
import lladar_core as lladar
cases, repeats, passages = map(int, sys.argv[1:])
rng = random.Random(0)
words = ["".join(rng.choices("aeioubcdfglmnprstv", k=7)) for _ in range(5000)]
def fact(n): return f"The yearly fee for a class {n} parking permit in the old town is ${n % 900 + 10}."
def filler(): return " ".join(" ".join(rng.choices(words, k=10)).title() + "." for _ in range(11))
corpus = [f"{fact(n)} {filler()}" for n in range(passages)]
class Questions:
    @lladar.hookimpl
    def lladar_generate(self):
        for n in range(cases):
            quote = fact(k := n % (passages or cases))
            evidence = lladar.Evidence(f"permits/{k // 100}.md", ("Permits", "Fees"), k, k + len(quote), quote)
            question = f"What is the yearly fee for a class {k} parking permit in the old town? ({n})"
            yield lladar.Group([lladar.Case(question, f"${k % 900 + 10}", evidence=(evidence,))])
class Agent(lladar.Target):
    async def send(self, session, message):
        k = int(message.split()[8])
        found = [k, *rng.sample(range(passages), 4)] if passages else []
        sources = tuple(lladar.Retrieved(corpus[n], str(n), score=rng.random()) for n in found) or None
        fee = k % 900 + 10 + (rng.random() < 0.1)
        return lladar.Reply(f"A class {k} parking permit costs ${fee} a year in the old town.", sources=sources)
options = {"model": "none", "force": True, "verbose": False}
lladar.create_test_dataset(output="d.jsonl", skill=Questions(), **options)
lladar.run_agent("d.jsonl", "responses.jsonl", answer=Agent(), repeats=repeats, **options)
"""


def after_the_run(cases, repeats, passages=0):
    """What each later command costs, for cases with evidence and an agent that is wrong one time in ten."""
    costs = {"generate and run": cost_of([sys.executable, "-c", RECORDED_RUN, cases, repeats, passages])}
    costs["eval"] = cost_of([LLADAR, "eval", "responses.jsonl", *QUIET])
    costs["compare"] = cost_of([LLADAR, "compare", "evaluation.json", "evaluation.json"])
    for name in ("report.md", "report.html", "report.xml", "report.csv"):
        costs[name] = cost_of([LLADAR, "report", "evaluation.json", "--output", name, *QUIET])
    return costs


def scale(arguments):
    """100,000 cases with evidence and three trials, against 10,000"""
    small, large = (after_the_run(cases, 3) for cases in (10_000, 100_000))
    for name, cost in large.items():
        show(name, cost, f"{cost.wall / small[name].wall:.1f}x the time")


def sources(arguments):
    """10,000 trials with five 1 KB sources each, from 2,000 passages"""
    show("eval of 1,000", after_the_run(1000, 1, 2000)["eval"])
    for name, cost in after_the_run(10_000, 1, 2000).items():
        show(name, cost, f"{Path(name).stat().st_size / 2**20:.0f} MiB written" if Path(name).exists() else "")


def generation(arguments):
    """Key-free generation from 1 MB and 10 MB of Markdown"""
    rng, costs = random.Random(0), []

    def section():
        name = "".join(rng.choices("bcdfglmnprstv", k=4)).title() + "a"
        facts = f"The fee for a {name} permit is ${rng.randint(5, 900)}.\n\n"
        facts += f"A {name} permit lasts {rng.randint(2, 90)} days."
        return f"## {name} permits\n\n{facts}\n\n{'Applications are read in the order of their arrival. ' * 6}\n\n"

    for megabytes in (1, 10):
        Path(folder := f"kb{megabytes}").mkdir()
        for number in range(megabytes * 20):
            text = f"# Permits of district {number}\n\n" + "".join(section() for _ in range(122))
            Path(folder, f"{number}.md").write_text(text)
        command = [LLADAR, "create", "test-dataset", "--knowledge", folder, "--output", "g.jsonl", "--model", "none"]
        costs.append(cost_of([*command, "--force", "--no-verbose"]))
    sample = cost_of([*command, "--force", "--no-verbose", "--count", 100])
    show("1 MB", costs[0])
    show("10 MB", costs[1], f"{costs[1].wall / costs[0].wall:.1f}x the time")
    show("10 MB, --count 100", sample)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (startup, latency, throughput, scale, sources, generation)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--peers", type=lambda text: Path(text).resolve())
    parser.add_argument("--installed", type=lambda text: Path(text).resolve(), help="where the peers are installed")
    parser.add_argument("--serve", type=float, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve is not None:
        asyncio.run(serve_sums(options.serve))
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in options.parts:
            print(parts[name].__doc__)
            parts[name](options)
