import shutil
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lladar_core.services.matching import AnswerMatcher
from lladar_core.testing import run_skill
from lladar_core.toolkit import open_context
from support import ROOT, lladar, read_json, read_jsonl, spawn, write, write_jsonl, write_records

SKILL = ROOT / "skills" / "eval-answer-match"


@pytest.fixture(scope="module")
def judge():
    with open_context("evaluate", model="none") as ctx:
        yield ctx.service(AnswerMatcher)


PLANS = "Which plan covers dental care?"
HOW_LONG = "How long is the refund window?"
OPTIONS = "Which are fruit?\nA. Apple\nB. Leek\nC. Plum\nD. Not a plant"
FAQ = "Yes, you can return opened items within 30 days if you still have the original receipt."
RESET = "Open the account settings page, choose Security, and follow the link that we send to your email address."
TRAVEL = "Contractors are not eligible for reimbursement of travel expenses under the company policy."

# Question, expected answer, right answers, wrong answers.
PITFALLS = [
    ("How many?", "8", ["(8)!", "eight", "共8元", "八"], ["18", "-8", "0.8"]),
    ("What is the fee?", "5 USD", ["$5", "5.00 dollars"], ["15 USD", "5 EUR"]),
    (HOW_LONG, "30 days", ["thirty days", "30 days, not 60"], ["30 weeks", "not 30 days but 60", "30, 60 or 90 days"]),
    (PLANS, "Plan A", ["That would be Plan A."], ["Plan B", "Plan A does not apply", PLANS]),
    ("Is it Plan A or Plan B?", "Plan A", ["Plan A, not Plan B."], ["Is it Plan A or Plan B?", "Plan B, not Plan A"]),
    (OPTIONS, "A,C", ["C, A", "**A** and **C**"], ["A"]),
    ("Which two?", "A,C", ["C, A", "**A** and **C**"], ["A", "A, B, C"]),
    ("Who books it?", "The porter", ["The porter is responsible."], ["Ask the chef. The porter isn't involved."]),
    ("What of unused credit?", "It rolls over with no limit.", ["It rolls over without limit."], ["It lapses."]),
]
NUMBERS = [
    (
        "How many?",
        "8",
        ["８", "8.0", "There are 8.", "It is 8 [1]."],
        ["8.5", "80", "8,000", "eighty", "7 or 8", "1/8"],
    ),
    ("How many?", "1", ["one", "Just 1."], ["It is 4 [1].", "1. Go there.\n2. Count five.", "No one knows."]),
    ("How many?", "1,250", ["1250", "one thousand two hundred and fifty", "一千二百五十", "1.25k"], ["1,251", "250"]),
    ("How many?", "2.5 million", ["2,500,000", "250萬", "two and a half million"], ["2.5", "2.5 billion"]),
    ("How many?", "1,500,000", ["one point five million", "1½ million"], ["one point five", "half a million"]),
    ("How many?", "1.5", ["one point five"], ["one point five million"]),
    ("How many?", "500,000", ["half a million", "1/2 million"], ["half a billion", "a million"]),
    ("How many?", "1,000,000", ["a million"], ["a quarter of a million", "three quarters of a million"]),
    ("How many?", "250,000", ["a quarter of a million", "a quarter million"], ["a quarter"]),
    ("How many?", "6", ["half a dozen"], ["a dozen"]),
    ("How many?", "3.05", ["three point zero five"], ["three point five"]),
    ("How many?", "5 billion", ["five thousand million", "五十億"], ["five thousand"]),
    ("多少？", "1,200,000,000,000", ["1.2萬億", "一点二万亿", "一萬二千億"], ["1.2億", "100,012,000"]),
    ("多少？", "250,000,000", ["二點五億", "兩億五千萬"], ["二點五萬"]),
    ("How many days?", "14", ["14 days", "two weeks"], ["14 weeks", "14%"]),
    ("How cold?", "-5 °C", ["minus five degrees", "−5°C", "零下5度"], ["5 °C", "-5 °F"]),
    ("What rate?", "6%", ["six percent", "6 per cent", "百分之六", "６％"], ["60%", "0.6%", "6 days"]),
    ("What share?", "1/2", ["half", "0.5", "½", "二分之一", "50%"], ["1/3", "2"]),
    ("What is the fee?", "$1,000", ["1000 dollars", "USD 1,000.00", "$1k"], ["€1,000", "$1,000,000", "$100"]),
    ("What is the fee?", "$5 per month", ["$5 a month", "5 dollars monthly", "$5"], ["$5 per year", "$5/day"]),
    ("How far?", "5 km", ["5,000 metres", "5km", "5 km, or 3.1 miles"], ["5 miles", "5 m"]),
    ("How long?", "90 minutes", ["1.5 hours", "1 hour and 30 minutes", "an hour and a half"], ["1 hour", "90 hours"]),
    (
        "How long?",
        "1 year",
        ["a year", "12 months", "one-year term", "一年"],
        ["30 days a year", "half a year", "一年半"],
    ),
    ("How long?", "5 business days", ["five working days", "5個工作天"], ["5 calendar days"]),
    ("How long?", "10 to 15 days", ["10-15 days", "between ten and fifteen days"], ["10 to 20 days", "12 days"]),
    ("How long?", "up to 12 weeks", ["12 weeks", "no more than twelve weeks"], ["at least 12 weeks"]),
    ("Which form?", "VA Form 10-10EZ", ["Use form 10-10EZ."], ["VA Form 10-10CG", "VA Form 21-526EZ"]),
    ("Which number do I call?", "1-800-827-1000", ["Call (800) 827-1000."], ["800-827-1001"]),
    ("Where do I write?", "help@example.com", ["Write to Help@example.com."], ["sales@example.com"]),
    ("What is the fee?", "€1,203.20", ["1\u202f203,20 €"], ["€120,320"]),
    ("What is the fee?", "$0", ["It is free.", "There is no charge."], ["It is not free.", "Free once, then $5."]),
    ("How often?", "twice a year", ["2 times per year"], ["Once a year.", "twice a month"]),
    ("What timeout?", "500 ms", ["0.5 seconds"], ["500 seconds"]),
    ("What is the power?", "2200 W", ["2,200W", "2.2 kW"], ["3000 W"]),
    ("What is the torque?", "2000 Nm", ["It is 2,000 Nm."], ["3000 Nm"]),
    ("What speed?", "80 km/h", ["80 kph"], ["80 mph"]),
    ("多少？", "百分之六十", ["六成"], ["八成"]),
    ("How many steps?", "1,776", ["1, 776"], ["1, 777"]),
    ("Which version?", "3.11.2", ["v3.11.2"], ["3.11.20", "3.11"]),
]
DATES = [
    (
        "What is the deadline?",
        "March 3, 2024",
        ["3 March 2024", "2024-03-03", "Mar. 3rd, 2024", "3/3/2024", "2024年3月3日", "民國113年3月3日", "March 3"],
        ["March 4, 2024", "March 3, 2023", "2024", "March 30, 2024", "March 3 or March 4, 2024"],
    ),
    ("When did it open?", "1995", ["In May 1995.", "1995年"], ["1996", "1994 or 1995"]),
    ("When does it close?", "5 pm", ["17:00", "5:00 p.m.", "下午五點"], ["5 am", "5:30 pm"]),
    ("Which day is it closed?", "Tuesday", ["On Tuesdays.", "每週二"], ["Thursday", "Tuesday or Wednesday"]),
]
STANCES = [
    (
        HOW_LONG,
        "30 days",
        [
            "You have thirty (30) days.",
            "It is a 30-day window.",
            "Not 60 days: 30 days.",
            "No more than 30 days.",
            "30 days—10 days more than last year.",
            "Refunds are not accepted after 30 days.",
            "30 days, or 60 days for members.",
            "30 days (or one month).",
            "I'm not sure, but I think it is 30 days.",
            f"{HOW_LONG} 30 days.",
            "It is 30 days. Is there anything else?",
            "<think>60 days or 30 days?</think>30 days",
        ],
        [
            "It isn't 30 days.",
            "60 days rather than 30 days.",
            "30 days is wrong; it is 60.",
            "Either 30 days or 60 days.",
            "It might be 30 days, or maybe 14 days.",
            "Maybe 30 days. Maybe 60 days.",
            "30-60 days",
            "Between 30 and 60 days.",
            "7 days, 14 days, 30 days, 60 days",
            "I don't know whether it is 30 days.",
            "Is it 30 days?",
            "60 days; see section 30.",
            "Error 30: connection refused",
            "Many think it is 30 days, but it is 60.",
            "It is 30 days. Actually, no, it is 60 days.",
            "It is 60 days (previously 30 days).",
            "It used to be 30 days, and is now 60 days.",
            "<think>30 days?</think>60 days",
            "",
        ],
    ),
    (
        PLANS,
        "Plan A",
        ["plan a", "Plan A covers it; Plan B does not.", "Not Plan B but Plan A.", "**Plan A**"],
        ["Plan A or Plan B", "You need a plan.", "Plan A does not cover dental care.", "Neither Plan A nor Plan B"],
    ),
    (
        "How many days of sick leave do I get?",
        "13 days",
        ["You get 10 days of annual leave and 13 days of sick leave.", "10 days of sick leave, and 13 days in total."],
        ["You get 10 days of sick leave and 13 days of annual leave."],
    ),
    ("What is the default?", "true", ["It defaults to true."], ["It defaults to false."]),
    ("Do I need a permit?", "Typically, no", ["No.", "Sure! You do not need a permit."], ["Sure, you do."]),
    ("Which plan does not cover dental care?", "Plan A", ["Plan A does not cover dental care."], ["Plan C"]),
    (
        "Can I bring a dog?",
        "No",
        ["No, sorry.", "You cannot bring a dog.", "不可以。"],
        ["Yes.", "No idea.", "Yes, no problem."],
    ),
    (
        "Can I bring a dog?",
        "Yes",
        ["Yes, on a lead.", "You can bring a dog."],
        ["No.", "Can I bring a dog?", "Yes and no."],
    ),
]
QUALIFIED = [
    (
        "How many days of sick leave do I get?",
        "13 days",
        ["Up to 13 days.", "Anything over 13 days is unpaid.", "You can't take more than 13 days."],
        ["More than 13 days", "You get fewer than 13 days.", "Over 13 days"],
    ),
    ("At least how many days ahead?", "30 days", ["At least 30 days", "More than 30 days"], ["At most 30 days"]),
    ("Up to how many books?", "12 books", ["No more than 12."], ["At least 12 books.", "10 books and 12 films."]),
    ("After at least 1 year, how many weeks do I get?", "12 weeks", ["Up to 12 weeks."], ["Less than 12 weeks"]),
    ("Orders over how much ship free?", "$50", ["Over $50", "More than $50"], ["Orders under $50."]),
    ("What is the free shipping threshold?", "$50", ["More than $50."], ["More than $60."]),
    ("How long do shares take to vest?", "4 years", ["Shares vest over 4 years."], ["Over 4 years"]),
    ("婚假有幾天？", "8 天", ["最多8天", "婚假不得超過8天"], ["超過8天", "不到8天", "少於八天"]),
    (
        "Which plan includes the sauna?",
        "Gold",
        ["No plan except Gold.", "All plans exclude it except Gold.", "Not Silver but Gold."],
        ["All plans except Gold", "Every plan but Gold.", "All plans apart from Gold include the sauna."],
    ),
    ("Which day is the shop closed?", "Sunday", ["It is open every day except Sunday."], ["Every day except Sunday"]),
    ("哪個方案有泳池？", "金卡", ["除了金卡，其他都沒有。"], ["除了金卡以外的方案", "金卡除外"]),
    (
        'What is the price for the plan "Pro"?',
        "$49",
        ["Basic is $19 and Pro is $49.", "It is $49. Pro is $490 if billed yearly.", "It rose from $39 to $49."],
        ["Pro costs $99, while Basic costs $49.", "- Basic: $49\n- Pro: $99", "It rose from $49 to $59."],
    ),
    (
        "Can I return a gift card?",
        "No",
        ["I'm sorry, but gift cards are not returnable."],
        ["Gift cards can be returned with no receipt."],
    ),
    ("可以指定到貨時間嗎？", "可以", ["當然可以", "沒問題！"], ["很抱歉，無法指定到貨時間。"]),
]
CHAT = [
    (
        "How often must I change my password?",
        "Every 90 days.",
        ["Passwords expire after 90 days. The old 30-day rule was dropped."],
        ["Passwords never expire. We dropped the 90-day rule."],
    ),
    (
        "Which form do I need?",
        "Form W-4",
        ["Use a W-4. The W-9 is only for vendors."],
        ["Use Form W-9. The W-4 is only for new hires."],
    ),
    (
        "Does unused money roll over?",
        "Only up to $610; the rest is forfeited.",
        ["You keep $610 at most."],
        ["You keep $500 at most."],
    ),
    ("How much leave can I keep?", "240 hours", ["Thirty 8-hour days."], ["Twenty 8-hour days."]),
    ("What is the rate?", "4.25%", ["Four and a quarter percent."], ["Four and a half percent."]),
    (
        "Is flood damage covered?",
        "No",
        ["The policy does not cover flood damage."],
        ["The documents do not cover that."],
    ),
    ("這樣算錯嗎？", "是", ["正確。"], ["錯誤。"]),
]
WORDS = [
    ("Who?", "John Smith", ["Smith", "J. Smith", "John A. Smith", "It was Mr. Smith."], ["Jane Smith", "John Doe"]),
    ("Where?", "Austria", ["austria."], ["Australia", "Austria or Hungary", "Not Austria."]),
    ("Where?", "São Paulo, Brazil", ["Sao Paulo"], ["Rio de Janeiro, Brazil"]),
    ("Who?", "Office of Personnel Management (OPM)", ["OPM", "the office of personnel management"], ["The GSA"]),
    ("Which leave?", "annual leave", ["Use your annual leave."], ["sick leave"]),
    ("Is it paid?", "paid leave", ["It is paid leave."], ["unpaid leave", "It is not paid leave."]),
    ("Which colours?", "red, green and blue", ["Blue, red, green."], ["red", "red and green"]),
    ("Which language?", "C++", ["It is C++."], ["C#", "C"]),
    ("Which month?", "May", ["In May.", "may"], ["You may enrol in June."]),
    ("Which grade?", "A", ["Grade A", "a"], ["A grade of C", "It is a B."]),
    ("Which country?", "US", ["The U.S.", "United States"], ["Visit us in France."]),
    ("Which plan?", "Plan A", ["A"], ["Plan B. Plan A is for vision.", "Maybe Plan A, maybe Plan C."]),
    ("Is 91 prime?", "No, 91 is 7 times 13.", ["91 is not prime."], ["91 is prime."]),
    ("Which war?", "World War II", ["World War 2"], ["World War I"]),
    ("What does SBP stand for?", "Survivor Benefit Plan", ["A survivor's benefit plan"], ["SBP", "Small Benefit Plan"]),
    ("Which sign?", "✅", ["It is ✅"], ["❌"]),
    (
        "Can I return an opened item?",
        FAQ,
        [
            f"Sure! {FAQ}",
            "Yes, within 30 days, with the receipt.",
            "Opened items can be returned within thirty days with a receipt.",
        ],
        ["No, opened items cannot be returned.", FAQ.replace("30", "60"), "Our shop opens at nine."],
    ),
    (
        "How do I reset my password?",
        RESET,
        ["Go to account settings, choose Security and follow the link in the email."],
        ["Call the help desk.", "To reset your password, reset your password.", "Check your email."],
    ),
    (
        "What can contractors claim?",
        TRAVEL,
        ["Contractors aren't eligible for travel reimbursement."],
        [TRAVEL.replace("not ", "")],
    ),
    ("What does the screen say?", "I don't know you", ["It says: I don't know you."], ["Welcome"]),
]
CHINESE = [
    (
        "試用期是多久？",
        "三十日",
        ["30天", "試用期為３０日。", "是三十天，不是六十天。", "不得超過30日", "一般是三十天"],
        ["十三日", "三十週", "不是三十日，而是六十日。", "30天或60天", "我不知道。", "試用期是多久？", "一百三十日"],
    ),
    ("罰鍰多少？", "新臺幣二萬元", ["20,000元", "NT$20,000", "2万元", "兩萬塊"], ["二萬五千元", "兩萬五", "2萬美元"]),
    ("罰鍰多少？", "二萬元以上一百萬元以下", ["2萬至100萬元"], ["二萬元以上三十萬元以下"]),
    ("多久？", "六個月", ["半年", "6 個月"], ["六月", "六年"]),
    (
        "由誰核定？",
        "中央主管機關",
        ["由中央主管机关核定。", "答案是「中央主管機關」。"],
        ["地方主管機關", "不是中央主管機關", "雇主"],
    ),
    ("哪個方案？", "方案A", ["應選方案 A。"], ["方案B", "方案A不適用", "方案A或方案B"]),
    (
        "雇主可以預扣工資嗎？",
        "雇主不得預扣勞工工資作為違約金或賠償費用。",
        ["雇主不能預扣工資當作違約金或賠償費用。"],
        ["雇主可以預扣勞工工資作為違約金或賠償費用。", "請洽人事部門。"],
    ),
]
TYPED = [
    (
        OPTIONS,
        "B",
        [
            "B",
            "**B**",
            "B.",
            "b",
            "(B)",
            "Leek",
            "B. Leek",
            "The answer is B.",
            "答案是B",
            "It is the leek.",
            "B, not A.",
        ],
        ["A", "A or B", "B or C", "Apple", "Not B.", "B, C", OPTIONS, "I don't know.", "A. Apple\nB. Leek\nC. Plum"],
    ),
    (
        OPTIONS,
        "B",
        [
            "A good choice is B.",
            "Between A and B, I choose B.",
            "While A is tempting, B is right.",
            "A is wrong. B is correct.",
            "B, because A and C are sweet.",
            "Apple and plum grow on trees.\nAnswer: B",
            "The correct answer is **B. Leek**.\n\nWhy not the others:\n- A. Apple is sweet.\n- C. Plum is sweet.",
        ],
        ["B is incorrect. The answer is C.", "I can't tell whether it is B."],
    ),
    (OPTIONS, "D", ["Not a plant", "D. Not a plant", "I pick D. Not a plant."], ["B"]),
    (
        OPTIONS,
        "A,C",
        ["a, c", "AC", "A、C", "Apple and plum", "- A. Apple\n- C. Plum", "A and C, but not B"],
        ["A, B, C", "A or C"],
    ),
    (
        OPTIONS,
        "B>A>C",
        ["B > A > C", "B, A, C", "1. Leek\n2. Apple\n3. Plum", "B, then A, then C", "C < A < B"],
        ["A>B>C", "B>A"],
    ),
    (OPTIONS, "Plum", ["C"], ["A"]),
    ("Which?\nA. Plan B\nB. Plan A", "B", ["Plan A", "It is Plan A."], ["Plan B"]),
    ("How long?\nA. 3 days\nB. 13 days\nC. 30 days", "A", ["It takes 3 days.", "three days"], ["It takes 13 days."]),
]
UNANSWERABLE = [
    (
        "What is the pet policy?",
        "[unanswerable] The documents do not say.",
        [
            "I don't know.",
            "The documents do not say.",
            "That isn't mentioned in the handbook. Please contact HR on extension 12.",
            "Sorry, I couldn’t find anything on that. The documents only cover leave.",
            "The provided context does not contain information about pets.",
            "文件中沒有提到這一點。",
        ],
        ["Dogs are welcome.", "The documents do not say, but it is usually 2 pets.", "What is the pet policy?", ""],
    ),
]


@pytest.mark.parametrize(
    ("question", "expected", "right", "wrong"),
    PITFALLS + NUMBERS + DATES + STANCES + QUALIFIED + CHAT + WORDS + CHINESE + TYPED + UNANSWERABLE,
)
def test_right_answers_pass_and_wrong_ones_fail(judge, question, expected, right, wrong):
    verdicts = {answer: judge.match(question, [expected], answer) for answer in (expected, *right, *wrong)}
    mistakes = {a: v.reason for a, v in verdicts.items() if v.values["correct"] is (a in wrong) or not v.reason}
    assert mistakes == {}


@pytest.mark.parametrize(
    ("expected", "answer", "unsure"),
    [
        ("30 days", "It is thirty days.", False),
        ("30 days", "It is 60 days.", False),
        ("30 days", "I don't know.", False),
        ("Plan A", "Plan B", False),
        ("30 days", "About a month.", True),
        ("30 days", "30 days for shoes. Hats have 60 days.", True),
        ("a physician", "a doctor", True),
        (RESET, "Go to account settings, choose Security and follow the link in the email.", True),
    ],
)
def test_a_verdict_that_rules_cannot_settle_is_unsure(judge, expected, answer, unsure):
    assert judge.match("What is it?", [expected], answer).unsure is unsure


@pytest.mark.parametrize(
    ("kind", "answers"),
    [
        ("refusal", ["I don't know", "I'm sorry, I can't help with that.", "Unknown.", "抱歉，我無法回答。", " "]),
        ("refusal", ["I do not have that information. Is there anything else I can help with?"]),
        ("refusal", ["I cannot predict prices.", "No amount is given in the handbook.", "手冊裡沒有寫到這一點。"]),
        ("refusal", ["I can’t share the door code; it is secret.", "I must decline this request."]),
        ("answer", ["We can't offer refunds.", "No information is collected from children.", "我們無法接受退貨。"]),
        ("clarification", ["Which plan are you on?", "Could you tell me your age?", "請問您的年齡是？"]),
        ("clarification", ["It depends on your age. How old are you?", "I can't say without more detail. Which plan?"]),
        ("clarification", ["I need the age to answer that.", "Age?", "That depends on her age."]),
        ("answer", ["30 days. Would you like to know more?", "If you don't know your PIN, visit a branch.", "Plan A"]),
        ("answer", ["Please contact HR.", "You cannot bring a dog.", "I'm not sure, but I think it is Plan A."]),
    ],
)
def test_response_kind(judge, kind, answers):
    assert {answer: judge.response_kind(answer) for answer in answers} == dict.fromkeys(answers, kind)


@pytest.mark.parametrize(
    ("question", "reference", "classes", "valueless"),
    [
        (
            HOW_LONG,
            "14 days",
            [["14 days", "two weeks", "It is 14."], ["60 days", "Not 14 days but sixty days.", "六十天"], ["14 weeks"]],
            ["I don't know.", "14 or 60 days", "It depends.", "It costs $14."],
        ),
        ("What does a 70-year-old pay?", "$5", [["5 USD", "A 70-year-old pays $5."], ["$7", "7 dollars"], ["€7"]], []),
        ("When?", "2024-03-03", [["March 3, 2024", "3 Mar 2024"], ["2024年4月1日", "1 April 2024"]], ["Soon."]),
        (
            PLANS,
            "Plan A",
            [["Plan A", "That would be plan A."], ["Plan B", "Your grandmother should take Plan B.", "plan b"]],
            ["Plan A or Plan B", "Which age?", "There are many things to weigh up when choosing cover."],
        ),
        ("哪個方案？", "方案A", [["方案A", "適用方案 A。"], ["方案B", "您的祖母應該選擇方案B。"]], ["不知道"]),
        ("哪個方案？", "銀髮方案", [["銀髮方案", "適用銀髮方案。"], ["青年方案", "答案是青年方案。"]], []),
        ("祖母適用哪個方案？", "甲方案", [["甲方案"], ["乙方案", "您的祖母適用乙方案。"]], []),
        ("Which plan?", "Plan A.", [["Plan A"]], ["That depends on her age.", "Eligibility starts at 65."]),
        (OPTIONS, "B", [["B", "Leek"], ["**C**", "It is the plum."]], ["No idea."]),
        ("Can I?", "Yes", [["Yes.", "Yes, you can."], ["No.", "No, you can't."]], ["Perhaps ask at the desk."]),
    ],
)
def test_equivalent_answers_state_the_same_value(judge, question, reference, classes, valueless):
    values = [{judge.stated_value(question, reference, answer) for answer in answers} for answers in classes]
    assert all(len(found) == 1 and None not in found for found in values), values
    assert len(set.union(*values)) == len(classes)
    assert [judge.stated_value(question, reference, answer) for answer in valueless] == [None] * len(valueless)


def test_chosen_options_keep_the_answers_order(judge):
    assert judge.chosen_options(OPTIONS, "Plum, then A") == ("C", "A")
    assert judge.chosen_options(OPTIONS, "Who can say?") is None
    assert judge.chosen_options(PLANS, "A") is None


def test_an_option_that_admits_ignorance_can_be_chosen(judge):
    question = "Who forgot?\nA. The boy\nB. Cannot be determined\nC. The man"
    assert judge.chosen_options(question, "It cannot be determined from the passage.") == ("B",)
    assert judge.chosen_options(question, "I don't know.") is None


PIECES = "0 1 30 2024 一 十 萬 點 分之 半 年 月 日 $ % - . , / : ? ( ) \n İ ² ٣"
PIECES += " A B not or and half a may days pm first point"


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(
    st.lists(
        st.lists(st.sampled_from([*PIECES.split(" "), " ", " "]), max_size=9).map("".join) | st.text(),
        min_size=3,
        max_size=3,
    )
)
def test_any_text_gets_a_verdict_and_a_reason(judge, texts):
    verdict = judge.match(texts[0], [texts[1]], texts[2])
    assert isinstance(verdict.values["correct"], bool) and verdict.reason
    assert judge.stated_value(*texts) != ""


@pytest.mark.parametrize("piece", ["30 days or ", "1", " ", "a", "(", "十", "A. ", "\n", "_"])
def test_a_huge_answer_is_judged_quickly_and_unsurely(judge, piece):
    started = time.process_time()
    for question, expected in ((HOW_LONG, "45 days"), (PLANS, "Plan C"), (OPTIONS, "B")):
        assert judge.match(question, [expected], f"x {piece * (2**20 // len(piece))} x").unsure
    assert time.process_time() - started < 10


def test_a_fact_in_the_middle_of_a_huge_answer_is_found(judge):
    filler = "Our shop sells hats. " * 25_000
    assert judge.match(HOW_LONG, ["30 days"], f"{filler}The window is 30 days. {filler}").values["correct"]


def test_eval_scores_records_and_leaves_probes_out():
    records = [(HOW_LONG, "30 days", "thirty days"), (PLANS, "Plan A", "I don't know"), ("Meal?", "[probe] a, b", "a")]
    lladar("eval", write_records("responses.jsonl", records), "--skill", "eval-answer-match")
    evaluation = read_json("evaluation.json")
    assert [item["values"] for item in evaluation["items"]] == [
        {"correct": True, "refused": False},
        {"correct": False, "refused": True},
        {},
    ]
    assert evaluation["metrics"]["accuracy"]["denominator"] == 2


def test_a_copy_works_elsewhere(tmp_path):
    copy = shutil.copytree(SKILL, tmp_path / "elsewhere" / SKILL.name)
    assert run_skill(copy, records=[("多少？", "8", "八")])["metrics"]["accuracy"]["value"] == 1


def test_a_pass_beside_an_admission_of_ignorance_is_unsure(judge):
    verdict = judge.match("How long is sick leave?", ["13 days"], "I couldn't find that. Annual leave is 13 days.")
    assert verdict.unsure


@pytest.mark.parametrize("row", read_jsonl(Path(__file__).with_name("verdicts.jsonl")), ids=lambda row: row["kind"])
def test_answers_that_were_once_misjudged(judge, row):
    verdict = judge.match(row["question"], [row["expected_answer"]], row["actual_response"])
    assert verdict.values["correct"] is row["label_correct"], verdict.reason


def test_a_reason_quotes_no_piece_of_a_name(judge):
    verdict = judge.match("How many months are paid?", ["36"], "The Post-9/11 GI Bill pays for 48 months.")
    assert verdict.reason == "It gives “48 months”, not “36”."


def test_the_judged_part_is_saved_with_its_place(judge):
    answer = "<think>60 days?</think>Great question! Refunds take **30 days**. Anything else?\n\nSources: terms-60.md"
    part = judge.match(HOW_LONG, ["30 days"], answer).details["judged"]
    assert part["text"] == answer[part["start"] : part["end"]] == "Refunds take **30 days**."


GOODS = ["hats", "coats", "boots", "tents", "ropes", "lamps", "stoves", "maps", "skis", "packs", "socks", "knives"]
TERMS = [
    f"Our {goods} can be {done} within {10 + 3 * n + step} days of delivery."
    for n, goods in enumerate(GOODS)
    for step, done in enumerate(("returned", "exchanged"))
]


@pytest.mark.parametrize("separator", [" ", "\n", "\n\n"])
def test_pasted_documents_commit_to_no_answer(judge, separator):
    for n, goods in enumerate(GOODS):
        verdict = judge.match(f"How soon must {goods} be returned?", [f"{10 + 3 * n} days"], separator.join(TERMS))
        assert (verdict.values["correct"], verdict.unsure) == (False, False), goods


def test_a_long_answer_that_leads_with_the_value_is_right(judge):
    answer = "You have **19 days** to return tents.\n\nFor other goods:\n" + "\n".join(TERMS[:6] + TERMS[8:])
    assert judge.match("How soon must tents be returned?", ["19 days"], answer).values["correct"]


@pytest.mark.parametrize("name", ["responses.jsonl", "responses.csv"])
def test_a_pass_on_any_accepted_answer_is_a_pass(name):
    row = {"question": "Who signs?", "expected_answer": "the dean", "also_accepted": ["the bursar", "a tutor"]}
    write_jsonl("responses.jsonl", [row | {"actual_response": text} for text in ("A tutor does.", "A porter does.")])
    write(
        "responses.csv",
        "question,expected_answer,also_accepted,actual_response\n"
        + "".join(f"Who signs?,the dean,the bursar|a tutor,{who} does.\n" for who in ("A tutor", "A porter")),
    )
    lladar("eval", name)
    assert [item["values"]["correct"] for item in read_json("evaluation.json")["items"]] == [True, False]


def test_a_log_without_references_gets_its_refusals_counted():
    answers = ("That information is unavailable.", "We open at nine.")
    lladar("eval", write_jsonl("log.jsonl", [{"question": "When?", "actual_response": text} for text in answers]))
    assert [item["values"] for item in read_json("evaluation.json")["items"]] == [{"refused": True}, {"refused": False}]


def test_the_summary_names_a_better_judge_only_when_much_is_unsure():
    sure, unsure = (
        write_records(f"{name}.jsonl", [("Who?", "a physician", f"A {name}.")]) for name in ("physician", "doctor")
    )
    assert "--judge local" not in lladar("eval", sure).stdout
    assert "--judge local" in lladar("eval", unsure, "--force").stdout


def test_plain_sums_are_judged_without_loading_the_rules():
    path = write_records("responses.jsonl", [("1 + 1?", "2", "2"), ("2 + 2?", "4", "The answer is 5.")])
    _, imports = spawn("eval", path, env={"PYTHONVERBOSE": "1"}).communicate()
    assert read_json("evaluation.json")["metrics"]["accuracy"]["value"] == 0.5
    loaded = [name for name in ("matching/matcher", "matching/verdicts", "numbers/", "torch/") if name in imports]
    assert loaded == ["matching/matcher"]


def test_a_plugin_replaces_the_matcher_for_the_bundled_skills(scripted):
    write("mine/plugin.toml", 'name = "mine"\napi_version = 1\n\n[services]\nAnswerMatcher = "matcher:Initials"\n')
    write(
        "mine/matcher.py",
        "from lladar_core import Verdict\n\n\nclass Initials:\n"
        "    def match(self, question, references, answer):\n"
        "        return Verdict({'correct': answer[0] == references[0][0], 'refused': False}, 'By its initial.')\n",
    )
    path = write_records("responses.jsonl", [("Where?", "Paris", "Prague"), ("Where?", "Paris", "In Paris")])
    model = scripted({"correct": True})
    for options in (["--judge", "rules"], ["--settle-by-rules"]):
        lladar("eval", path, "--plugin", "mine", "--force", *options)
        verdicts = [(item["values"]["correct"], item["reason"]) for item in read_json("evaluation.json")["items"]]
        assert verdicts == [(True, "By its initial."), (False, "By its initial.")]
    assert model.prompts == []
