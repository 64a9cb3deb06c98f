"""What the person is told and asked, in order: calibration, approval and review."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from lladar_core import Blocked
from lladar_core.toolkit import counted

from .extraction import DEADLINE_SECONDS, MAX_INPUT_BYTES, MAX_OUTPUT_TOKENS
from .recipe import Recipe
from .replay import Received
from .terminal import EXTRACTED, NOTICE, SOURCE, ask, quote, say
from .traffic import MAX_CAPTURED_BYTES


@dataclass(frozen=True)
class Plan:
    """What the person is asked to approve."""

    trials: int
    timeout: float
    model: str
    destination: str | None
    """Where responses would be sent; None if they stay here."""


async def await_calibration(question: str) -> None:
    say("\nIn the Chromium window, sign in if you need to, start a new chat, and submit exactly this question:\n")
    say(f"    {question}\n")
    if await ask("When the answer on the page is complete, press Enter:") is None:
        raise Blocked("Calibration was cancelled. Run again when you are ready.")


async def confirm_completion() -> None:
    say(
        "\nThe site has not closed its response. Later ones count only once it closes them, and time out otherwise.",
        NOTICE,
    )
    if await ask("If the answer on the page is complete all the same, type COMPLETE:") != "COMPLETE":
        raise Blocked("The calibration's response was not complete. Run again, and wait for the whole answer.")


async def approve(plan: Plan, recipe: Recipe, requests_approved: bool, transfer_approved: bool) -> None:
    say("\nWebsite requests", SOURCE)
    trials = counted(plan.trials, "dataset trial")
    say(f"  1 verification question and {trials}, one at a time, with your session. Each sends:")
    for step in recipe.steps:
        say(f"    {recipe.request(step, '{question}', {}).endpoint}")
    say(f"  Each may take {plan.timeout:g} s and return {MAX_CAPTURED_BYTES >> 20} MiB. No retries, no redirects.")
    say(
        "  Each starts a new conversation."
        if recipe.isolated
        else "  The trials are not isolated: they share whatever the site remembers of this conversation."
    )
    say("Answer extraction", SOURCE)
    if plan.destination:
        say(
            f"  Real response content, including internal answers, is sent to {plan.destination} ({plan.model}).\n"
            f"  At most {plan.trials + 2} model calls, each of {MAX_INPUT_BYTES >> 10} KiB in and "
            f"{MAX_OUTPUT_TOKENS:,} tokens out, within {DEADLINE_SECONDS / 60:g} minutes. This is not a price.\n"
            "  Cookies, headers, request payloads and expected answers are not sent.\n"
            "  Make sure that your organization permits this."
        )
    else:
        say("  On this machine. No model is called, and no response is sent anywhere.")
    scopes = [] if requests_approved else ["the website requests"]
    scopes += [f"sending responses to {plan.destination}"] if plan.destination and not transfer_approved else []
    if scopes and await ask(f"Type YES to approve {' AND '.join(scopes)}:") != "YES":
        raise Blocked("The run was not approved, so nothing was sent. Run again, and type YES to approve it.")


def show_response(verification: Received) -> None:
    say("\nYour terminal's scrollback may keep the private content below. Colours do not mean correctness.", NOTICE)
    quote("Verification question", SOURCE, verification.question)
    quote(f"Recorded response, complete ({verification.response.media_type})", SOURCE, verification.response.text)


async def review(answer: str, source: str, others: Sequence[str] = ()) -> int | None:
    """Returns None for MATCH, or the position of the one of `others` that the person would rather see."""
    quote(f"Extracted answer ({source})", EXTRACTED, answer)
    numbers = [str(number) for number, _ in enumerate(others, 1)]
    if others:
        say("\nIf the answer is elsewhere in the response, type that place's number:")
        say("\n".join(f"  {number}. {other}" for number, other in zip(numbers, others, strict=True)))
    typed = await ask("\nType MATCH only if the extracted answer is faithful and complete:")
    if typed in numbers:
        return numbers.index(typed)
    if typed != "MATCH":
        raise Blocked(
            "The extraction was not confirmed with MATCH, so no dataset question was sent. "
            "Run again; if it was wrong, try another --model, or --model none."
        )
    return None
