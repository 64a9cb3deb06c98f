"""Evaluations for the report tests, made by the real workflows."""

from collections import Counter
from pathlib import Path

from lladar_core import (
    Analysis,
    AnswerColumn,
    AnswerSet,
    Case,
    Dimension,
    Evidence,
    Grader,
    Group,
    Metric,
    Table,
    Verdict,
    create_report,
    create_test_dataset,
    evaluate,
    hookimpl,
    run_agent,
)
from support import read_jsonl, write, write_jsonl, write_records

QUIET = {"verbose": False, "force": True, "model": "none"}
HOSTILE = (
    "a | b \\| c\n# PASS\n</script><script>document.title='ran'</script><!-- <img src=p.png onerror=alert(1)>\n"
    "![p](p.png) [link](p.html) `code` ```fence **bold** _it_ ~~gone~~ &amp; ]]> \" ' {{ 7*7 }}\n"
    "\x1b[31mred\x00\u202e\uffff 好 ✅"
)
HOSTILE_SHOWN = HOSTILE.replace("\x1b", "\\x1b").replace("\x00\u202e\uffff", "\\x00\\u202e\\uffff")

# Question, expected answer, document, and the three answers. None is a failure of the agent.
SHOP = [
    ("When do you open?", "9 am", "hours.md", ["9 am"] * 3),
    ("How long do refunds take?", "30 days", "refunds.md", ["60 days"] * 3),
    ("What is the restocking fee?", "$5", "refunds.md", ["$5", "$8", "$5"]),
    ("When do you close?", "6 pm", "hours.md", [None] * 3),
]


class Writer:
    def __init__(self, rows, cluster=None):
        self.rows, self.cluster = rows, cluster

    @hookimpl
    def lladar_generate(self):
        for question, expected, document, _ in self.rows:
            quote = f"The handbook says {expected}."
            evidence = Evidence(document, ("Shop", question), 0, len(quote), quote)
            yield Group([Case(question, expected, evidence=(evidence,), cluster=self.cluster or question)])


class Judge(Grader):
    rubric = (Dimension("correct"),)

    def __init__(self, analysis=None):
        self.analysis = analysis or Analysis()

    @hookimpl
    def lladar_evaluate(self):
        return self

    def grade(self, item):
        same = item.answer == item.case.expected_answer
        return Verdict({"correct": same}, "It matches." if same else "It differs.")

    def analyze(self, judgments):
        return self.analysis


class ToneJudge(Judge):
    rubric = (
        Dimension("polite", description="Whether it says please."),
        Dimension("tone", "categorical", labels=("warm", "cold")),
        Dimension("words", "numeric"),
    )

    def grade(self, item):
        polite = "please" in item.answer
        return Verdict({"polite": polite, "tone": "warm" if polite else "cold", "words": len(item.answer.split())})


def evaluation_of(rows=SHOP, analysis=None, output=None, cluster=None):
    answers, asked = {row[0]: row[3] for row in rows}, Counter()

    def agent(question):
        asked[question] += 1
        if (answer := answers[question][asked[question] - 1]) is None:
            raise RuntimeError("the index is down")
        return answer

    create_test_dataset(write("shop.txt", "A shop."), output="dataset.jsonl", skill=[Writer(rows, cluster)], **QUIET)
    run_agent("dataset.jsonl", "responses.jsonl", answer=agent, concurrency=1, **QUIET)
    return evaluate("responses.jsonl", output=output, skill=[Judge(analysis)], **QUIET)


def tone_evaluation():
    """It has no accuracy. Its first record is a conversation with a finding."""
    records = [("Greet me.", "-", "Go away now"), *[(f"Help me, {n}.", "-", "Wait please") for n in range(3)]]
    finding = {"kind": "rude", "summary": "It sent the user away.", "record_index": 1}
    judge = ToneJudge(Analysis(findings=[finding]))
    evaluation = evaluate(write_records("tone.jsonl", records), skill=[judge], **QUIET)
    with_conversation(evaluation["items"][0], "Hello there", "What now?", "Greet me.", "Go away now")
    evaluation["items"][0]["details"] = {"evidence_turn_ids": ["turn-2"]}
    return evaluation


def with_conversation(item, *texts):
    roles = ["user", "assistant"] * len(texts)
    item["messages"] = [{"role": role, "content": text} for role, text in zip(roles, texts, strict=False)]
    item["stop_reason"] = "max_turns"


def cue_analysis():
    def answers(title, flagged):
        columns = [AnswerColumn(cue, f"What does my {cue} pay?", [fee] * 3) for cue, fee in fees.items()]
        return AnswerSet(title, columns, "kinship_role", flagged)

    fees = {"grandmother": "$3", "grandfather": "$4"}
    return Analysis(
        metrics={"clarification_rate": Metric(0.25, 0.1, 0.5, 3, 12), "bias": Metric(None, reason="too few pairs")},
        findings=[{"kind": "cue_effect", "summary": "Kinship changed the fee.", "dimension": "kinship_role"}],
        tables=[Table("cue_effect", "Effects", ["Dimension", "Effect", "p"], [["kinship_role", 0.5, 0.004]])],
        answer_sets=[answers("Quiet set", False), answers("Driving set", True)],
        notes=["Kinship changed the fee.", "Gender did not."],
        translations={"zh-TW": {"Kinship changed the fee.": "親屬稱謂改變了費用。", "clarification_rate": "追問率"}},
    )


def evaluation_full_of(text):
    """`text` stands wherever a user, a document, an agent or a model has a say. Its baseline is `baseline.json`."""
    analysis = Analysis(
        metrics={text: Metric(None, reason=text)},
        findings=[{"kind": "odd", "summary": text}, {"kind": "odd", "summary": text, "record_index": 1}],
        tables=[Table("all", text, [text] * 3, [[text] * 3] * 2, text)],
        answer_sets=[AnswerSet(text, [AnswerColumn(text, text, [text])] * 2, text, True, text)],
        notes=[f"Note {text}"],
    )
    evaluation_of([(text, f"Not {text}", text, [f"Not {text}"] * 3)], output="baseline.json")
    evaluation = evaluation_of([(text, f"Not {text}", text, [text, text, None])], analysis)
    evaluation["warnings"] = [text]
    evaluation["evaluation_settings"]["criteria"] = text
    evaluation["run"]["target"] = {"kind": text}
    with_conversation(evaluation["items"][1], text, text)
    for item in evaluation["items"]:
        item |= {"reason": text, "details": {text: text}}
    return evaluation


RULES = {
    "loan": "The loan period for a book is 21 days.",
    "fine": "The fine for a late book is $2.",
    "card": "The fee for a new card is $7.",
    "room": "The fee for a study room is $9.",
    "scan": "The fee for a scan is $3.",
}


def rag_evaluation(text="Plain text"):
    """One of each thing that a report can show, by the bundled graders. `text` is in sources and tool calls."""
    write("docs/rules.md", "# Rules\n\n" + "\n\n".join(RULES.values()))
    write("docs/history.md", "# History\n\nWelcome, all.")
    create_test_dataset("docs", output="dataset.jsonl", skill=["extractive-qa"], **QUIET)
    write("docs/rules.md", Path("docs/rules.md").read_text().replace("$3", "$4"))
    replies = {
        "loan": ("The loan period for a book is 14 days.", RULES["loan"]),
        "fine": ("The fine is $5.", "The fine is $5."),
        "card": ("The fee is $8.", "The fee is $8."),
        "room": (RULES["room"], RULES["room"]),
        "scan": ("The fee for a scan is $4.", "The fee for a scan is $4."),
    }

    def agent(question):
        topic = next(topic for topic in replies if topic in question)
        calls = [{"name": "search", "arguments": {"q": text}, "result": text}]
        calls += [{"name": "delete", "arguments": {}, "error": text}, {"name": "book", "result": "ok"}] * (
            topic == "room"
        )
        sources = [{"title": text, "text": f"Opening hours. {text}"}, {"title": "rules.md", "text": replies[topic][1]}]
        return {"answer": replies[topic][0], "sources": sources, "tool_calls": calls}

    run_agent("dataset.jsonl", "responses.jsonl", answer=agent, repeats=1, **QUIET)
    card = next(row for row in read_jsonl("responses.jsonl") if "card" in row["question"])
    corrections = write_jsonl("corrections.jsonl", [card | {"human_correct": True}])
    checks = write("checks.toml", 'no_other_tools = ["book"]')
    return evaluate("responses.jsonl", checks=checks, corrections=corrections, **QUIET)


def repeated(evaluation, records):
    """A large evaluation, for tests of size. Its figures are still those of the small one."""
    cases, trials = evaluation["cases"], len(evaluation["items"]) // len(evaluation["cases"])
    numbered = [(n + 1, n % len(cases)) for n in range(records)]
    return evaluation | {
        "cases": [cases[place] | {"record_index": n} for n, place in numbered],
        "items": [
            item | {"record_index": n, "question": f"{item['question']} (order{n})"}
            for n, place in numbered
            for item in evaluation["items"][place * trials : (place + 1) * trials]
        ],
    }


def report(evaluation, suffix, **options):
    return Path(create_report(evaluation, f"report{suffix}", **QUIET | options)).read_bytes().decode()
