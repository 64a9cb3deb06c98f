from pathlib import Path

from lladar_core.testing import run_skill

SKILL = Path(__file__).parent.parent / "lladar_plugin_my_package/skills/my-package"


def test_a_long_answer_is_not_brief():
    records = [("When?", "8 am", "At 8."), ("Where?", "Here", "It is right here, by the door.")]
    evaluation = run_skill(SKILL, records=records, max_words=3)
    assert [item["values"]["brief"] for item in evaluation["items"]] == [True, False]
