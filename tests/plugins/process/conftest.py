import pytest

from support import lladar, read_jsonl, write_records


@pytest.fixture
def trials():
    """Runs the command, and gives its trials; or what it said, if it is to fail."""

    def run(target, *flags, questions=("Q?",), code=0):
        write_records("d.jsonl", [(question, "A") for question in questions])
        fixed = ("--target", target, "--repeats", 1, "--concurrency", 1)
        result = lladar("run-agent", "d.jsonl", *fixed, *flags, code=code)
        return result.stderr if code else read_jsonl("responses.jsonl.trials.jsonl")

    return run


@pytest.fixture
def ask(trials):
    """As `trials`, with only the answer or the error of each."""

    def run(*arguments, **options):
        found = trials(*arguments, **options)
        return found if isinstance(found, str) else [t.get("actual_response") or f"error: {t['error']}" for t in found]

    return run
