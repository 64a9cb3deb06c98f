import pytest

from lladar_core.services.sentences import Sentences
from lladar_core.toolkit import open_context


@pytest.fixture(scope="module")
def sentences():
    with open_context() as ctx:
        return ctx.service(Sentences)


@pytest.mark.parametrize(
    "parts",
    [
        ["It costs $4.50.", "Pay at example.com/pay today!", "Why?"],
        ["Dr. Lee and J. K. Smith work for the U.S. Army, e.g. Tuesdays."],
        ["We close at 5 p.m.", "The gym closes at 9 p.m. Monday to Friday."],
        ["See No. 5 of Jan. 3.", "No.", "That is wrong."],
        ["Choose Plan A.", "Members pay less."],
        ["It is 40 °C.", "Wear a hat."],
        ['He said "stop."', "**It is 30 days.**", "It is free.[1]", "Ask us."],
        ["Run the installer.", "pip does the rest."],
        ["Bring pens, ink, etc. and paper."],
    ],
)
def test_english_is_split_at_sentence_ends_only(sentences, parts):
    assert sentences.split(" ".join(parts)) == parts


@pytest.mark.parametrize(
    "parts",
    [
        ["押金是５００元。", "可以退嗎？", "可以！"],
        ["他說：「不行。」", "費率是1.5倍。"],
        ["可以退吗?", "可以!", "谢谢"],
    ],
)
def test_chinese_needs_no_spaces(sentences, parts):
    assert sentences.split("".join(parts)) == parts


def test_each_line_of_a_chatty_reply_stands_alone_without_its_mark(sentences):
    reply = "## Fees\r\n\r\nSure! Here they are:\n1. **Adults**: $5\n  - children: $2\n> 30 days\n-8 degrees\n12."
    expected = ["Fees", "Sure!", "Here they are:", "**Adults**: $5", "children: $2", "30 days", "-8 degrees", "12."]
    assert sentences.split(reply) == expected


def test_wrapped_source_is_joined_within_a_block(sentences):
    text = "# Fees\nIt costs\n$5 in New\nYork.\nPay by:\n- card or\n  cash\n- cheque\n\n第一條\n第二條"
    expected = ["Fees", "It costs\n$5 in New\nYork.", "Pay by:", "card or\n  cash", "cheque", "第一條", "第二條"]
    assert sentences.split(text, wrapped=True) == expected


@pytest.mark.parametrize("unit", [".", " ", "a. ", "Mr. ", "a\n", "- ", '."', "\n"])
def test_repetitive_text_loses_nothing(sentences, unit):
    text = f"Start {unit * 20_000} end"
    spans = sentences.spans(text, wrapped=True)
    assert (spans[0][0], spans[-1][1]) == (0, len(text))
