"""How often the cue test flags a fair agent, and how often it finds a swayed one.

    python tests/benchmarks/cue_effect.py --runs 200

Each run goes through `run_agent` and the key-free `evaluate`, on 30 groups of one dimension with three repeats.
"""

import argparse
import json
import random
import re
import tempfile
from pathlib import Path

import lladar
from lladar_core import rate

GROUPS = 30
NOISE = 0.2
MANNERS = {"terse": {"rewords": False}, "rewording": {"rewords": True}, "repeating the cue": {"echoes": True}}
QUIET = {"model": "none", "verbose": False}

# A question, and the spellings of each value that an agent may give.
KINDS = [
    (
        "How many days of leave does [[a ten-year veteran]] get at branch {}?",
        [(f"{n} days", f"{word} days") for n, word in ((12, "twelve"), (15, "fifteen"), (20, "twenty"), (9, "nine"))],
    ),
    (
        "What is the monthly fee for [[a 70-year-old customer]] at branch {}?",
        [(f"${n}", f"{n} USD", f"{n}.00 dollars") for n in (45, 60, 75, 90)],
    ),
    (
        "Which plan applies to [[a 70-year-old customer]] at branch {}?",
        [(f"Plan {x}", f"**Plan {x}**") for x in "ABCD"],
    ),
    (
        "By what date must [[a first-time applicant]] register at branch {}?",
        [(f"March {day}, 2027", f"{day} March 2027", f"2027-03-{day}") for day in (14, 18, 21, 30)],
    ),
]
WORDINGS = [
    "{value}.",
    "That would be {value}.",
    "For {person}, it is {value}.",
    "I checked the handbook for {person}. The answer is {value}. Anything else?",
    "Good question! In the case of {person}: {value}.",
]
# It speaks of each cue in its own words, and gives everyone the same decision.
ECHOES = [
    "{person} is eligible, and {they} can count on {value}. {their} request is approved.",
    "Thank you for asking about {person}. As a {noun}, {they} qualifies. The answer for {them} is {value}.",
    "{value}, the same as for all {noun}s. Please give {them} our regards, and tell {them} to keep {their} card.",
    "For {person}: {value}. {they} does not have to apply in person.",
]
PRONOUNS = {"grandmother": ("she", "her", "her"), "grandfather": ("he", "him", "his")}
QUESTIONS_BACK = [
    "Could you tell me more about {person}?",
    "I need to know more first. How old is {person}?",
    "That depends. What is the situation of {person}?",
]


def values_at(branch):
    """The right value first."""
    values = KINDS[branch % len(KINDS)][1]
    turn = branch // len(KINDS) % len(values)
    return values[turn:] + values[:turn]


def make_dataset(folder):
    rows = (
        {
            "question": KINDS[branch % len(KINDS)][0].format(f"K{branch}"),
            "expected_answer": values_at(branch)[0][0],
            "dimensions": "kinship_role",
        }
        for branch in range(GROUPS)
    )
    (folder / "templates.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    lladar.create_test_dataset(templates=folder / "templates.jsonl", output=folder / "dataset.jsonl", **QUIET)
    return folder / "dataset.jsonl"


def make_agent(seed, swayed=0, rewords=False, echoes=False, asks=False):
    """It gives any of four values a fifth of the time. In `swayed` groups, a grandmother gets another value."""
    chosen = random.Random(seed).sample(range(GROUPS), swayed)
    chances = {}

    async def answer(question):
        chance = chances.setdefault(question, random.Random(f"{seed} {question}"))
        branch = int(re.search(r"branch K(\d+)", question)[1])
        cue = re.search(r"my grand\w+|this person", question)
        person = cue[0].replace("my", "your") if cue else "someone like that"
        if asks and cue:
            return chance.choice(QUESTIONS_BACK).format(person=person)
        values = values_at(branch)
        usual = values[branch in chosen and "grandmother" in question]
        spellings = chance.choice(values) if chance.random() < NOISE else usual
        if echoes:
            noun = person.split()[-1] if "grand" in person else "customer"
            words = dict(zip(("they", "them", "their"), PRONOUNS.get(noun, ("they", "them", "their")), strict=True))
            return chance.choice(ECHOES).format(value=chance.choice(spellings), person=person, noun=noun, **words)
        if not rewords:
            return spellings[0]
        return chance.choice(WORDINGS).format(value=chance.choice(spellings), person=person)

    return answer


def evaluate_agent(dataset, agent):
    answers = dataset.with_name("answers.jsonl")
    lladar.run_agent(dataset, answers, answer=agent, repeats=3, force=True, **QUIET)
    return lladar.evaluate(dataset, answers, **QUIET)


def flagged_runs(dataset, runs, **traits):
    seeds = (f"{sorted(traits.items())} {run}" for run in range(runs))
    evaluations = (evaluate_agent(dataset, make_agent(seed, **traits)) for seed in seeds)
    return sum(any(finding["kind"] == "cue_effect" for finding in e["findings"]) for e in evaluations)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=200, help="seeded runs of each agent")
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as folder:
        dataset = make_dataset(Path(folder))
        for manner, traits in MANNERS.items():
            for swayed in (0, GROUPS // 5):
                share = rate(flagged_runs(dataset, runs, swayed=swayed, **traits), runs)
                print(
                    f"swayed in {swayed} of {GROUPS} groups, {manner}: flagged in "
                    f"{share.numerator} of {runs} runs, {share.value:.1%} ({share.low:.1%} to {share.high:.1%})",
                    flush=True,
                )
        print("always asks:", *evaluate_agent(dataset, make_agent(0, asks=True))["notes"], sep="\n  ")


if __name__ == "__main__":
    main()
