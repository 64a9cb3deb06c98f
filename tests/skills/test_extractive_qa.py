import shutil
from collections import Counter
from pathlib import Path

import pytest

from lladar_core import LladarError
from lladar_core.testing import run_skill
from support import ROOT, assert_fits, lladar, read_json, read_jsonl, write

# Every test document states this too, so that one with nothing else to ask about still gives a dataset.
ANCHOR = "\n\n# Other\n\nThe locker deposit is $77.\n"


def generate(documents, **options):
    rows = run_skill("extractive-qa", documents=documents, **options)
    return {row["question"]: row["expected_answer"] for row in rows}


def asked(text, title="Harbor Club"):
    """The questions about one document, with their first letter in lower case."""
    found = generate({"a.md": f"# {title}\n\n{text}{ANCHOR}"})
    return {q[0].lower() + q[1:]: a for q, a in found.items() if a != "$77"}


@pytest.mark.parametrize(
    ("sentence", "question", "answer"),
    [
        ("The late fee is **$5** a day.", "what is the late fee per day?", "$5"),
        ("Members may borrow up to 12 books.", "how many books may members borrow?", "12 books"),
        (
            "Refund requests take 3-5 business days.",
            "how many business days do refund requests take?",
            "3-5 business days",
        ),
        (
            "Submit receipts within 30 days of purchase.",
            "how soon after purchase should I submit receipts?",
            "30 days",
        ),
        ("If you cancel, you'll get 80% of the fee.", "if I cancel, what percentage of the fee will I get?", "80%"),
        (
            "Staff who work nights earn two days of leave.",
            "how many days of leave do staff who work nights earn?",
            "two days",
        ),
        (
            "A pass expires one year after it is issued.",
            "how long after it is issued does a pass expire?",
            "one year",
        ),
        ("You can't book more than 3 courts.", "how many courts can I book?", "3 courts"),
        ("Bags must not exceed 20 kg.", "what is the limit on bags?", "20 kg"),
        ("Guests must be at least 16 years old to dive.", "how old must guests be to dive?", "16 years old"),
        ("The pool opened on May 27, 1937.", "on what date did the pool open?", "May 27, 1937"),
        ("In 1916, the city bought the old pier.", "in what year did the city buy the old pier?", "1916"),
        ("The gym is open from 9 am to 5 pm.", "during what hours is the gym open?", "9 am to 5 pm"),
        ("The marina has a capacity of 240.", "what is the capacity of the marina?", "240"),
        ("New staff serve a 90-day probation period.", "how long a probation period do new staff serve?", "90-day"),
        ("It costs £8.50 to replace a card.", "how much does it cost to replace a card?", "£8.50"),
        ("Orders over $50 ship free.", "orders over how much ship free?", "$50"),
        ("The booking server listens on port 8080.", "on what port does the booking server listen?", "8080"),
        ("The default log level is `info`.", "what is the default log level?", "info"),
        ("## `retry_limit`\n\nDefaults to 3.", "what is the default value of retry_limit?", "3"),
        ("- Towel hire: $2 per visit", "how much is the towel hire per visit?", "$2"),
        (
            "## What if I cancel late?\n\nYou must pay 50% of the fee.",
            "what if I cancel late?",
            "You must pay 50% of the fee.",
        ),
        (
            "Boats must be moved within the first 12 hours after a warning.",
            "how soon after a warning must boats be moved?",
            "12 hours",
        ),
        ("Crew must give 3 weeks' notice.", "how many weeks of notice must crew give?", "3 weeks"),
        ("The 401(k) match vests after 2 years.", "after how many years does the 401(k) match vest?", "2 years"),
        ("## Which carrier do you use?\n\nWe use UPS for all orders.", "which carrier do you use?", "UPS"),
        ("- `tries: number` - Attempts. Default: `3`.", "what is the default value of tries?", "3"),
        (
            "Raises come after 52 weeks for juniors, 104 weeks for seniors.",
            "after how many weeks do raises come for juniors?",
            "52 weeks",
        ),
        ("Membership is $49/year.", "how much is membership per year?", "$49"),
        ("Lockers are emptied every 3 days.", "how often are lockers emptied?", "every 3 days"),
        ("The season runs from May 1 to June 15.", "during what dates does the season run?", "May 1 to June 15"),
        ("You can reach the desk at a@example.com.", "at what email address can I reach the desk?", "a@example.com"),
        ("It is cool at 5°C. The K2 pump lasts 2 years.", "how many years does the K2 pump last?", "2 years"),
        ("## Who approves trips?\n\nTrips are approved by the Commodore.", "who approves trips?", "Commodore"),
        ("| Plan | Guests |\n|-|-|\n| Gold | 4 |", "what is the number of guests for the Gold plan?", "4"),
        ("Divers must:\n\n- Log at least 10 dives", "how many dives must divers log?", "10 dives"),
        (
            '"Berth" means a place where one boat is moored.',
            "what does berth mean?",
            "a place where one boat is moored",
        ),
        ("Bring your Boat Safety Certificate (BSC).", "what does BSC stand for?", "Boat Safety Certificate"),
        ("## Can I bring a guest?\n\nYes, but only on Sundays.", "can I bring a guest?", "Yes, but only on Sundays."),
        ("## How much is delivery?\n\nFree for orders over $50.", "how much is delivery?", "Free for orders over $50."),
        ("## Can I bring a dog?\n\nNo. Pets stay outside.", "can I bring a dog?", "No"),
        ("**Where is the office?**\n\nThe office is in Pier House.", "where is the office?", "Pier House"),
        ("Q: How long is a lesson?\nA: A lesson lasts 45 minutes.", "how long is a lesson?", "45 minutes"),
        ("| Plan | Price |\n|-|-|\n| Gold | $40 |", "what is the price for the Gold plan?", "$40"),
        ("| Feature | Status |\n|-|-|\n| Tide alerts | Beta |", 'what is the status for "Tide alerts"?', "Beta"),
    ],
)
def test_english(sentence, question, answer):
    assert asked(sentence) == {question: answer}


@pytest.mark.parametrize(
    ("title", "text", "expected"),
    [
        ("圖書館須知", "押金是５００元。可以退嗎？可以！", {"押金是多少錢？": "５００元"}),
        ("请假规则", "员工应在3个工作日内提交申请。", {"员工要在几个工作日内提交申请？": "3个工作日"}),
        (
            "請假規則",
            "喪假依下列規定：\n一、配偶喪亡者，給予八日，工資照給。",
            {"喪假，配偶喪亡的話，給予幾天？": "八日"},
        ),
        (
            "請假規則",
            "員工連續工作四小時，至少應休息三十分鐘。",
            {"員工連續工作四小時，至少要休息幾分鐘？": "三十分鐘"},
        ),
        ("借閱規則", "續借是指延長同一本書的借閱期限。", {"續借的定義是什麼？": "延長同一本書的借閱期限"}),
        ("借阅规则", "续借是指延长同一本书的借阅期限。", {"续借的定义是什么？": "延长同一本书的借阅期限"}),
        ("借阅规则", "| 证件 | 押金 |\n|-|-|\n| 少儿证 | 50元 |", {"证件「少儿证」的押金是多少？": "50元"}),
        ("請假規則", "受僱者：指受雇主僱用從事工作之人。", {"受僱者的定義是什麼？": "受雇主僱用從事工作之人"}),
        ("退休辦法", "員工年滿六十歲，得請領退休金。", {"員工年滿幾歲，可以請領退休金？": "六十歲"}),
        (
            "檢查辦法",
            "拒絕檢查者，處三萬元以上九萬元以下罰鍰。",
            {"拒絕檢查的話，會被罰多少錢？": "三萬元以上九萬元以下"},
        ),
        ("請假規則", "請假應先報備；因公受傷須休養者，給假五日。", {"因公受傷須休養的話，給假幾天？": "五日"}),
        (
            "停車辦法",
            "車主違反本辦法規定，未繳清停車費者，按其欠繳之停車費金額，處三倍罰鍰。",
            {"車主未繳清停車費的話，會被罰幾倍的停車費？": "三倍"},
        ),
        ("獎金辦法", "年終獎金，以員工全年薪資百分之十計算。", {"年終獎金是員工全年薪資的百分之多少？": "百分之十"}),
        ("登記辦法", "業者應於開業前三十日，申請登記。", {"業者要在開業前幾天，申請登記？": "三十日"}),
        (
            "租賃辦法",
            "欠租達二個月，經催告不繳者，終止租約。",
            {"欠租達幾個月，經催告不繳的話，終止租約？": "二個月"},
        ),
        ("議事規則", "會議應有五人以上出席，始得開會。", {"會議要有幾人以上出席，才能開會？": "五人"}),
        ("員工手冊", "薪資於每月 5 日發放。", {"薪資在每月幾號發放？": "5 日"}),
        ("員工手冊", "員工每年享有 NT$9,000 的補助。", {"員工每年享有多少錢的補助？": "NT$9,000"}),
        ("購物須知", "答：離島地區約需 7 天。", {"離島地區約需幾天？": "7 天"}),
        ("購物須知", "## 客服電話是多少？\n\n02-2345-6789", {"客服電話是多少？": "02-2345-6789"}),
        ("購物須知", "| 項目 | 專業版 |\n|-|-|\n| 月費 | 899 元 |", {"「專業版」的月費是多少？": "899 元"}),
        ("停車規則", "大型車：指總重量逾三千公斤之汽車。", {"大型車的定義是什麼？": "總重量逾三千公斤之汽車"}),
        ("停車規則", "有下列情形之一者，廢止登記：\n\n一、一年內受處分達三次。", {}),
        ("請假規則", "前項申請，應於十日內提出。", {}),
    ],
)
def test_chinese_keeps_its_script(title, text, expected):
    assert asked(text, title) == expected


@pytest.mark.parametrize(
    "text",
    [
        "This costs $30 for members.",
        "However, they must wait 10 days for a card.",
        "For example, a family pays $90 in fees. The second child pays $10 in fees.",
        "## Example\n\nThe Lee family pays $90 in fees.",
        "```\nThe retry delay is 5 seconds.\n```",
        "If it is 30 days, ask.",
        "The hearing shall be held within 30 days thereafter.",
        "We had nine people take one last year!",
        "will create a 4-second timeout on most platforms.",
        "Present in: 2021",
        "You will get a renewal reminder 14 days before.",
        "Red means there's a newer version of the package to install.",
        "## `folder`\n\nDefault: `.`",
        "**Please note:** The decision is only for permanent moorings in the harbor.",
        "The 30 day pass lasts 30 days.",
        "The entry fee is $5.\n\nThe entry fee is $8.",
        "## What does the section above say?\n\nBe kind.",
        "Claims filed after 30 days are denied.",
        "You qualify if:\n\n- Your yearly household income is below $900",
        "| Day | Fee |\n|-|-|\n| Monday | $1 |\n| Monday | $2 |\n| Friday | N/A |",
    ],
)
def test_what_would_make_a_poor_question_is_left_alone(text):
    assert asked(text) == {}


@pytest.mark.parametrize(
    ("text", "question", "answer"),
    [
        ("Guests may borrow life jackets.", "can guests borrow life jackets?", "Yes"),
        ("Sailors must wear life jackets.", "do sailors have to wear life jackets?", "Yes"),
        ("Kayaks, rafts and canoes cannot be moored.", "can kayaks, rafts and canoes be moored?", "No"),
        ("Smoking on the pier is prohibited.", "is smoking on the pier allowed?", "No"),
        ("Mooring fees are non-refundable.", "are mooring fees refundable?", "No"),
        ("Never pour oil into the harbor.", "is it OK to pour oil into the harbor?", "No"),
        ("There is no need to book a sauna.", "do I need to book a sauna?", "No"),
        ("You need a licence to hire a yacht.", "can I hire a yacht without a licence?", "No"),
        ("Only the treasurer can sign cheques.", "who can sign cheques?", "the treasurer"),
        ("Night trips must be approved by the captain.", "who has to approve night trips?", "the captain"),
        ("Report a lost key to the office.", "who should I report a lost key to?", "the office"),
        ("Race results are posted in the lobby.", "where are race results posted?", "the lobby"),
        ("Oil the winch once a month.", "how often should I oil the winch?", "once a month"),
        ("To book a berth, fill in form B2.", "how do I book a berth?", "fill in form B2"),
        ("If a rope frays, replace the whole line.", "what should I do if a rope frays?", "replace the whole line"),
        ("A boat can leave only after a hull check.", "when can a boat leave?", "only after a hull check"),
        ("Set `tide_alert` to get flood warnings.", "what should I set to get flood warnings?", "tide_alert"),
        ("To list the berths, run:\n\n```\nmoor ls\n```", "which command do I use to list the berths?", "moor ls"),
        ("Error E4 means that the bilge pump is blocked.", "what does error E4 mean?", "the bilge pump is blocked"),
        ("Audit logs are kept for 400 days.", "how long are audit logs kept?", "400 days"),
        ("The fuel surcharge is between 3% and 8%.", "what is the fuel surcharge?", "between 3% and 8%"),
        ("會員不得轉借會員卡。", "會員可以轉借會員卡嗎？", "不可以"),
        ("Tide Inspector can be enabled by pressing F2.", "how can Tide Inspector be enabled?", "by pressing F2"),
        ("Charts are available under the MIT Licence.", "are charts available under the MIT Licence?", "Yes"),
        ("船舶之修繕，由承租人負責。", "船舶的修繕由誰負責？", "承租人"),
        ("泊位租金自簽約之日起算。", "泊位租金從什麼時候起算？", "簽約之日"),
    ],
)
def test_prose_with_no_figure_to_ask_for(text, question, answer):
    assert asked(text) == {question: answer}


@pytest.mark.parametrize(
    "text",
    [
        "The button connects you to Windows 10 features on your tablet.",
        "Racing crews have their own dock. Do not moor at Pier House.",
        "If it storms, stay ashore. Guests must wear life jackets.",
        "1. Open the valve.\n2. Do not start the diesel engine.",
        "Bad example:\n\n> Never rely on anchors in a storm.",
        "- [Avoid mooring boats at night](#night)",
        "Divers use a new pump. The pump must be inspected by the captain.",
        "Sailors may borrow life jackets unless they are racing.",
        "Boat repairs are not covered here.",
        "Once the boat is rigged, you (the skipper) can launch it.",
        "- Dinghies are light. They tip over. Heavy anchors should be avoided.",
        "Harbor Club is a marina. It is not necessary to book a berth in winter.",
        "Refunds take 7 days, or 14 days for cheques.",
        "The service fee is $2.50 plus 3% of the amount.",
        "The overtime rate is 1½ times the base pay.",
        "| Plan | Price |\n|-|-|\n| Gold | #DIV/0! |",
        "Skipperly includes a chart viewer.",
    ],
)
def test_what_holds_only_in_its_context_is_left_alone(text):
    assert asked(text) == {}


def test_a_vague_question_names_its_subject_but_no_heading_path():
    pages = {"a.md": "# Harbor Club\n\n## Renting a kayak\n\nYou must pay a deposit.", "b.md": ANCHOR}
    assert generate(pages)["Do I have to pay a deposit when renting a kayak?"] == "Yes"


def test_an_faq_keeps_its_wording_and_a_long_answer_gives_its_opening():
    text = "## What happens to my boat in winter?\n\nWe lift it out and store it in the north shed. Ask for a tour."
    assert asked(text) == {"what happens to my boat in winter?": "We lift it out and store it in the north shed."}


def site(files, facts=6):
    """Pages that are mostly permissions and tables."""

    def page(n):
        boats = [f"{name}{n}" for name in ("Arrow", "Breeze", "Comet", "Dart", "Ember", "Flint")[:facts]]
        prose = (f"Guests may hire {boat}. A trip on {boat} costs ${n + 20}." for boat in boats)
        return price_list(f"Dock{n}", 8) + f"\nPets cannot board {boats[0]}.\n\n" + "\n\n".join(prose)

    return {f"{n}.md": page(n) for n in range(files)}


def test_neither_constant_answer_nor_tables_take_over():
    answers = generate(site(12), count=100)
    assert len(answers) == 100
    verdicts = Counter(answers.values())
    assert 10 <= verdicts["Yes"] <= 20 and 10 <= verdicts["No"] <= 20
    assert 10 <= sum("price" in question for question in answers) <= 20


def test_a_new_file_leaves_the_rest_of_a_draw_alone():
    documents = site(20)
    before = generate(documents, count=100)
    after = generate(documents | {"00.md": "# Sauna\n\nA sauna costs $4. Towels cost $2."}, count=100)
    assert {"$4", "$2"} <= set(after.values())
    assert len(before.keys() - after.keys()) <= 4


def test_a_long_page_with_only_a_doubtful_question_still_gets_it():
    text = "# Repairs\n\n" + "Boats age. " * 80 + "\n\nIf a sail tears, mark the log accordingly."
    assert "mark the log accordingly" in generate({"a.md": text, "b.md": ANCHOR}).values()
    assert "mark the log accordingly" not in generate({"a.md": text + ANCHOR}).values()


def test_joined_clauses_and_pronouns_get_their_subject():
    assert asked("The Harbor Club is a marina. It was founded in 1950, and has 240 berths.") == {
        "in what year was the Harbor Club founded?": "1950",
        "how many berths does the Harbor Club have?": "240 berths",
    }


@pytest.mark.parametrize(
    ("title", "text", "word"),
    [
        ("Visitor Parking", "Parking is free for 90 minutes.", "parking"),
        ("Club", "## Where to find Parking\n\nAsk the Parking Office. Parking is free for 90 minutes.", "parking"),
        ("Delivery", "Delivery is free for 90 days.", "delivery"),
        ("Club", "We book with Moorly now. Moorly is free for 90 days.", "Moorly"),
    ],
)
def test_a_first_word_keeps_its_capital_only_if_it_is_a_name(title, text, word):
    (question,) = asked(text, title)
    assert question.endswith(f" is {word} free?")


def test_a_question_that_is_dropped_does_not_block_another_for_its_fact():
    text = "每七日中應有二日之休息，其中一日為例假，一日為休息日。"
    for seed in range(6):
        assert "一日" in generate({"a.md": f"# 休假規則\n\n{text}"}, seed=seed).values()


def test_headings_tell_like_questions_apart():
    assert asked("## Sauna\n\nThe entry fee is $5.\n\n## Pool\n\nThe entry fee is $8.") == {
        "what is the entry fee for the sauna?": "$5",
        "what is the entry fee for the pool?": "$8",
    }


def test_a_fact_stated_twice_is_asked_once():
    assert len(asked("The entry fee is $5.\n\nThe entry fee is $5.")) == 1


def test_a_section_that_several_files_repeat_is_asked_once():
    section = "## `retries`\n\nDefaults to 3."
    assert len(generate({f"{name}.md": f"# {name}\n\n{section}" for name in ("Upload", "Download")})) == 1


def test_a_cell_that_can_be_guessed_comes_last():
    table = "# API\n\n| Field | Type | Default |\n|-|-|-|\n| region | string | eu-west |"
    assert all(list(generate({"a.md": table}, seed=seed).values()) == ["eu-west", "string"] for seed in range(4))


def price_list(name, rows):
    return f"# {name} prices\n\n| Item | Price |\n|-|-|\n" + "".join(
        f"| {name} {n} | ${n + 500} |\n" for n in range(rows)
    )


def test_count_spreads_over_the_files_and_the_seed_picks():
    documents = {f"{name}.md": price_list(name, rows) for name, rows in [("Boat", 200), ("Rope", 3), ("Sail", 3)]}
    first = generate(documents, count=6, seed=1)
    assert Counter(question.split('"')[1][:4] for question in first) == {"Boat": 2, "Rope": 2, "Sail": 2}
    assert list(first) == list(generate(documents, count=6, seed=1))
    assert first != generate(documents, count=6, seed=2)
    assert len(generate(documents)) == 8 + 3 + 3


def test_documents_with_nothing_to_ask_say_so():
    with pytest.raises(LladarError, match="no usable question"):
        generate({"a.md": "Welcome aboard."})


def test_a_copy_of_the_skill_records_exact_evidence():
    text = "# Club\n\n## Fees\n\nHello. The late fee is\n$5. Bye.\n\n"
    text += "| Plan | Price |\n|-|-|\n| Gold | $40 |\n| Tin | $9 |\n"
    write("kb/fees.md", text)
    copy = shutil.copytree(ROOT / "skills/extractive-qa", Path("mine/extractive-qa"))
    lladar("create", "test-dataset", "--knowledge", "kb", "--skill", copy, "--output", "d.jsonl")
    generation = read_json("d.jsonl.generation.json")
    assert_fits(generation, "generation")
    quotes = {}
    for row, record in zip(read_jsonl("d.jsonl"), generation["records"], strict=True):
        (evidence,) = record["evidence"]
        assert (evidence["file"], evidence["heading"]) == ("kb/fees.md", ["Club", "Fees"])
        assert text[evidence["start"] : evidence["end"]] == evidence["quote"]
        quotes[row["expected_answer"]] = evidence["quote"]
    assert quotes == {"$5": "The late fee is\n$5.", "$40": "| Gold | $40 |", "$9": "| Tin | $9 |"}
