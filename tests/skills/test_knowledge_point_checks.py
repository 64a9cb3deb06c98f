import pytest

from lladar_core.testing import load_module
from lladar_core.toolkit import open_context
from support import ROOT

SKILL = ROOT / "skills" / "knowledge-point-qa"
MOON = "The moon orbits the Earth every 27 days."
LIBRARY = "圖書館每週二休館。"
RETURNS = "Returns are accepted for 30 days, and refunds take 2 weeks."


@pytest.fixture(scope="module")
def reader():
    with open_context() as ctx:
        return load_module(SKILL, "text").Reader.of(ctx)


def problem(reader, question, answer, quote):
    checks = load_module(SKILL, "checks")
    try:
        checks.check_question(reader, question, quote, quote)
        checks.check_script(answer, quote)
        checks.check_answer(reader, question, answer, quote)
    except checks.Rejected as rejection:
        return str(rejection)
    return None


@pytest.mark.parametrize(
    ("question", "answer", "quote"),
    [
        ("How often does the moon orbit the Earth?", "Every 27 days", MOON),
        ("How often does the moon orbit the Earth?", "The moon orbits it every twenty-seven days.", MOON),
        ("How much does Plan A cost?", "$1,200 per month", "Plan A costs 1200.00 USD a month."),
        ("Does the moon orbit the Earth?", "Yes.", MOON),
        ("Are dogs allowed inside?", "No", "Dogs aren't allowed inside."),
        ("Are returns accepted after 45 days?", "No", RETURNS),
        ("圖書館週二有開嗎？", "不會", LIBRARY),
        ("How do I renew a card?", "Sign in, then press Renew", "To renew a card:\n1. Sign in.\n2. Then press Renew."),
        ("Which plan includes support?", "Plan A", "Plan A includes support."),
        ("Who pays the base fee?", "Neither pupils nor staff", "Pupils and staff don't pay the base fee."),
        ("Name the capital of Taiwan.", "Taipei", "Taipei is the capital of Taiwan."),
        ("What is the fee for orders listed above $50?", "$3", "Orders listed above $50 carry a fee of $3."),
        ("圖書館哪一天休館？", "每週二", LIBRARY),
        ("图书馆哪一天休馆？", "每周二", "图书馆每周二休馆。"),
        ("押金是多少？", "500元", "押金是５００元。"),
        ("勞工的婚假有幾天？", "8天", "勞工結婚者給予婚假八日，工資照給。"),
        ("違規的罰鍰是多少？", "20,000元", "違規者處新臺幣二萬元罰鍰。"),
        ("失業給付按投保薪資的多少發給？", "60%", "失業給付按投保薪資百分之六十按月發給。"),
        ("AWS Lambda Provisioned Concurrency 的上限是？", "900", "Provisioned Concurrency 的數量上限為 900。"),
        ("図書館の休館日はいつですか。", "火曜日", "図書館は毎週火曜日に休館します。"),
        ("Wann ist die Bibliothek geschlossen?", "am Dienstag", "Die Bibliothek ist am Dienstag geschlossen."),
        ("Когда библиотека закрыта?", "во вторник", "Библиотека закрыта во вторник."),
    ],
)
def test_a_grounded_record_passes(reader, question, answer, quote):
    assert problem(reader, question, answer, quote) is None


@pytest.mark.parametrize(
    ("question", "answer", "quote", "why"),
    [
        ("What is the moon made of?", "The moon is cheese", MOON, "does not support"),
        ("How often does the moon orbit?", "Every 127 days", MOON, "does not support"),
        ("How often does the moon orbit?", "Every 2.7 days", MOON, "does not support"),
        ("How long are returns accepted?", "30 weeks", RETURNS, "does not support"),
        ("How long are returns accepted?", "Not 30 days", RETURNS, "does not support"),
        ("What is the rule for dogs?", "Allowed inside", "Dogs aren't allowed inside.", "opposite"),
        ("圖書館何時休館？", "每週二與國定假日及年终盤點", "圖書館每週二與國定假日及年終盤點時休館。", "script"),
        ("How cold is the freezer?", "-18 degrees", "The freezer is at 18 degrees.", "does not support"),
        ("Which plan includes support?", "Plan B", "Plan A includes support.", "does not support"),
        ("How much is the deposit?", "5 EUR", "The deposit is $5.", "does not support"),
        ("圖書館哪一天休館？", "每週三", LIBRARY, "does not support"),
        ("When is the library closed?", "每週二", LIBRARY, "language"),
        ("When is the 圖書館 closed?", "每週二", LIBRARY, "language"),
        ("图书馆哪一天休馆？", "每週二", LIBRARY, "language"),
        ("圖書館哪一天休館？", "每周二", "图书馆每周二休馆。", "language"),
        ("Wie oft umkreist der moon die Erde?", "27 days", MOON, "language"),
        ("Sure, here you go:", "27 days", MOON, "not a question"),
        ("Sure! How often does the moon orbit?", "27 days", MOON, "not a question"),
        ("Where is the moon? How often does it orbit?", "27 days", MOON, "several questions"),
        ("What does the section above say?", "27 days", MOON, "will not see"),
        ("According to the text, how often does the moon orbit?", "27 days", MOON, "will not see"),
        ("根據上文，圖書館哪天休館？", "每週二", LIBRARY, "will not see"),
        ("How often does it orbit?", "27 days", MOON, "subject"),
        ("Who wrote Hamlet?", "27 days", MOON, "no word in common"),
        ("Why does the moon orbit every 27 days?", "27 days", MOON, "gives its answer away"),
        ("Does the moon orbit the Earth?", "No.", MOON, "opposite"),
        ("Are dogs allowed inside?", "Yes", "Dogs aren't allowed inside.", "opposite"),
        ("Is the moon made of green cheese?", "Yes", MOON, "not about"),
        ("Does the moon orbit the Earth?", "Yes, every 30 days.", MOON, "lacks 30 days"),
        ("How many books can I borrow?", "3 books", "You can borrow 12 books and 3 films.", "counts something other"),
    ],
)
def test_a_flawed_record_is_refused_with_its_reason(reader, question, answer, quote, why):
    assert why in problem(reader, question, answer, quote)


def test_a_quote_may_differ_from_the_source_in_markup_and_spacing_alone(reader):
    source = "Fees\n\nThe **late fee** is [$1.50](https://example.test/fees)\nper day."
    locate = reader.locate
    assert locate("The late fee is $1.50 per day.", source) == (source.index("The"), len(source))
    assert locate("The late fee is $150 per day.", source) is locate("...", source) is None


def test_full_width_punctuation_ends_sentences(reader):
    source = "押金是５００元。可以退嗎？可以！"
    quotes = [source[slice(*reader.locate(quote, source))] for quote in ("500", "退", "可以！")]
    assert quotes == ["押金是５００元。", "可以退嗎？", "可以！"]


def test_a_clipped_quote_gets_its_whole_sentence_back(reader):
    source = "We open at 9 a.m. daily. Dogs are not allowed inside. Cats are."
    start, end = reader.locate("allowed inside", source)
    assert source[start:end] == "Dogs are not allowed inside."
