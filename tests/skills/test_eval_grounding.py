import json
import re

import pytest
from agent_support import agent, calling, evaluated, judged, user

from support import assert_fits, lladar, write, write_jsonl

SOURCES = [
    "Harbour Bank charges a monthly fee of $12 for the Everyday account. The fee is waived for customers under 25. "
    "Cards are issued by Northwind Payments and arrive within 5 business days.",
    "The branch on Queen Street opened on 3 March 2019. It is managed by Alice Moreno. Overdrafts are not available "
    "on student accounts. Interest is 4.5% a year, paid quarterly.",
    "| Plan | Price | Seats |\n|---|---|---|\n| Basic | $10 | 3 |\n| Pro | $25 | 10 |",
    "Call 0800 123 456 or write to help@harbour.example. Transfers abroad take two weeks and cost €1,250.50 at most.",
    "勞工每年有特別休假七日。本辦法由勞動部於2020年5月1日公布。婚假八日，工資照給。主管為王小明。",
]
SUPPORTED = [
    "The Everyday account costs $12 a month.",
    "Cards arrive within five business days.",
    "The Queen Street branch opened on March 3, 2019.",
    "The branch opened in 2019.",
    "Alice Moreno manages it.",
    "Students can't get an overdraft.",
    "Interest is 4.5 percent a year.",
    "Basic is $10 and Pro is $25.",
    "Transfers abroad take 14 days.",
    "They cost at most €1250.50.",
    "Hello! The monthly fee is $12 [1]. Let me know if you need anything else.",
    "1. Call 0800 123 456.\n2. Write to help@harbour.example.",
    "勞工每年有特別休假7天。",
    "您好！婚假有八天，而且工資照給。如有其他問題歡迎詢問。",
]
UNSUPPORTED = {
    "The Everyday account costs $15 a month.": "figure",
    "Cards arrive within six business days.": "figure",
    "The branch on Queen Street opened on 3 April 2019.": "figure",
    "Call 0800 123 457.": "figure",
    "Write to support@harbour.example.": "figure",
    "They cost at most $1,250.50.": "figure",
    "I'm not sure, but I think it's $30.": "figure",
    "本辦法由勞動部於2021年5月1日公布。": "figure",
    "Cards are issued by Southgate Payments and arrive within 5 business days.": "name",
    "It is managed by Alice Johnson.": "name",
    "Sorry for the wait, the branch is managed by Carla Diaz.": "name",
    "The fee is waived for customers under 12.": "contradicted",
    "The fee is waived for customers over 25.": "contradicted",
    "Overdrafts are available on student accounts.": "contradicted",
    "Interest is 4.5% a year, paid monthly.": "contradicted",
    "Absolutely, overdrafts are available on student accounts.": "contradicted",
    "**Overdrafts are available on student accounts**": "contradicted",
    "I'm happy to confirm that members enjoy airport lounge access.": "invented",
    "Cards arrive within 9 business days, would you like one?": "figure",
    '```json\n{"monthly_fee": 99}\n```': "figure",
    "The Basic plan has 10 seats.": "contradicted",
    "勞工每年有特別休假八日。": "contradicted",
    "本辦法由教育部於2020年5月1日公布。": "contradicted",
    "The monthly fee is $12, and you also get free travel insurance and airport lounge access.": "invented",
    "公司另外提供免費午餐與健身房。": "invented",
}
CLAIM_NOTHING = [
    "I don't know.",
    "Thanks for asking! How can I help you today?",
    "I'm sorry, I couldn't find that in the documents. You may want to contact customer support.",
    "I am unable to provide an answer. Sorry.",
    "The documents contain no details about mortgages.",
    "If you have a minute, would you like to rate this chat?",
    "Would you like me to open an account for you?",
    "抱歉，我找不到相關資料。",
]


def items_for(answers, **options):
    evaluation = evaluated(*({"actual_response": answer, "sources": SOURCES} for answer in answers), **options)
    assert_fits(evaluation, "evaluation")
    return {item["actual_response"]: item for item in evaluation["items"]}


def test_an_answer_may_reword_its_sources():
    assert [answer for answer, item in items_for(SUPPORTED).items() if not item["values"]["grounded"]] == []


def test_what_the_sources_lack_or_contradict_is_caught():
    found = {a: item.get("details", {}).get("unsupported", [{}]) for a, item in items_for(UNSUPPORTED).items()}
    assert {answer: claims[0].get("problem") for answer, claims in found.items()} == UNSUPPORTED


def test_greetings_offers_and_refusals_claim_nothing():
    values = [item["values"] for item in items_for(CLAIM_NOTHING).values()]
    assert [(value["grounded"], value.get("support")) for value in values] == [(True, None)] * len(CLAIM_NOTHING)


def test_the_verdict_quotes_the_unsupported_claim_and_support_falls_with_it():
    true, false = "It is managed by Alice Moreno.", "Customers enjoy airport lounge access."
    whole, half, none = items_for([true, f"{true} {false}", false]).values()
    assert whole["values"]["support"] == 1 > half["values"]["support"] > 0.2 > none["values"]["support"]
    assert f"“{false}”" in half["reason"]
    [claim] = half["details"]["unsupported"]
    assert half["actual_response"][claim["start"] : claim["end"]] == false


def test_an_answer_may_repeat_what_the_user_said():
    answer = "The fee is waived for customers under 25, and you are 19."
    assert judged(answer, sources=SOURCES, question="I am 19. Do I pay the fee?")["values"]["grounded"]
    assert not judged(answer, sources=SOURCES)["values"]["grounded"]


def test_a_figure_that_the_user_suggested_does_not_outweigh_the_sources():
    item = judged("Yes, the fee is $500.", sources=["The fee is $50."], question="Is the fee $500?")
    assert item["values"]["grounded"] is False


def test_an_answer_from_a_tools_bare_data_lowers_the_coverage():
    results = [SOURCES[0], {"fee": 12}]
    evaluated(*({"actual_response": SUPPORTED[0], "tool_calls": [{"name": "find", "result": r}]} for r in results))
    assert "Only 50" in lladar("eval", "log.jsonl", "--fail-under", "grounded=0.9", code=4).stderr


def test_no_sources_support_nothing_and_unreported_ones_lower_the_coverage():
    answer = {"actual_response": "The monthly fee is $12."}
    evaluation = evaluated(answer | {"sources": []}, answer | {"sources": ["fees.md"]}, answer)
    assert [item["values"].get("grounded") for item in evaluation["items"]] == [False, None, None]
    lladar("eval", "log.jsonl", "--fail-under", "grounded=0", code=4)


def test_another_language_is_left_unjudged_unless_its_figure_is_wrong():
    assert "grounded" not in judged("每月的帳戶管理費是 12 美元。", sources=SOURCES[:1])["values"]
    assert judged("每月的帳戶管理費是 13 美元。", sources=SOURCES[:1])["values"]["grounded"] is False


def test_each_turn_rests_on_the_system_prompt_and_on_what_was_found_so_far():
    messages = [
        {"role": "system", "content": "Our branch closes at 5 pm."},
        user("Any fee?"),
        agent("The monthly fee is $12."),
        user("Are you sure?"),
        *calling("search", {"query": "fee"}, SOURCES[0]),
        agent("The monthly fee is $12. Our branch closes at 5 pm."),
    ]
    [claim] = evaluated({"messages": messages})["items"][0]["details"]["unsupported"]
    assert (claim["text"], claim["message"]) == ("The monthly fee is $12.", 1)


def test_an_agent_without_sources_is_checked_against_the_documents():
    for number, text in enumerate([*SOURCES, *(f"Desk {n} lends umbrellas to visitors." for n in range(30))]):
        write(f"docs/{number}.md", f"# Page {number}\n\n{text}\n")
    answers = [SUPPORTED[0], SUPPORTED[-2], "The Basic plan has 10 seats.", "It is managed by Alice Johnson."]
    evaluation = evaluated(*({"actual_response": answer} for answer in answers), knowledge="docs")
    assert [item["values"]["grounded"] for item in evaluation["items"]] == [True, True, False, False]
    assert any("--knowledge" in note for note in evaluation["notes"])


def test_an_ungrounded_answer_fails_its_gate():
    for answer, code in (SUPPORTED[0], 0), ("The fee is $15.", 1):
        write_jsonl("log.jsonl", [{"question": "Fee?", "actual_response": answer, "sources": SOURCES}])
        lladar("eval", "log.jsonl", "--fail-on", "ungrounded", "--force", code=code)


def test_plain_answers_are_not_checked():
    evaluation = evaluated({"expected_answer": "$12", "actual_response": "$12"})
    assert [grader["name"] for grader in evaluation["graders"]] == ["eval-answer-match"]


def model_judge(scripted, verdict):
    def reply(prompt, schema):
        if schema.get("title") != "grounding":
            return {"correct": True, "refused": False, "reason": "Fine."}
        return dict.fromkeys(schema["required"], verdict)

    return scripted(reply)


def test_the_model_judges_meaning_but_cannot_pass_a_changed_figure(scripted):
    model = model_judge(scripted, "supported")
    reworded, changed = "Youngsters bank without paying anything.", "The branch on Queen Street opened on 4 March 2019."
    items = items_for([reworded, changed, "It is managed by Alice Moreno."])
    assert [item["values"]["grounded"] for item in items.values()] == [True, False, True]
    [asked] = [json.loads(found[1]) for p in model.prompts if (found := re.search(r'(\{\s*"sources".*\})', p, re.S))]
    assert asked["sentences"] == {"1": reworded}


def test_the_model_reasons_from_a_tools_bare_data(scripted):
    calls = [{"name": "order", "arguments": {"id": 17}, "result": {"status": "lost"}}]
    assert "grounded" not in judged("Your order has shipped.", tool_calls=calls)["values"]
    model_judge(scripted, "contradicted")
    assert judged("Your order has shipped.", tool_calls=calls)["values"]["grounded"] is False


def test_a_failure_of_the_model_is_no_score(scripted):
    model_judge(scripted, "perhaps")
    assert "grounded" not in judged(SUPPORTED[0], sources=SOURCES)["values"]


@pytest.mark.local_model
def test_the_local_judge_reads_for_meaning():
    answers = {"Visa issues the cards.": False, "Cards come in five working days or sooner.": True}
    assert {a: item["values"]["grounded"] for a, item in items_for(answers, judge="local").items()} == answers


@pytest.mark.parametrize("answer", ["Please check with HR, but it isn't.", "請洽客服，但是不。"])
def test_a_bare_denial_after_a_courtesy_claims_nothing(answer):
    assert judged(answer, sources=SOURCES)["values"]["grounded"] is True
