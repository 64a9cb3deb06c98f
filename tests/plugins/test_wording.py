from lladar_core.services.wording import Wordings
from lladar_core.toolkit import open_context


def test_what_was_said_and_the_names_are_translated_but_no_key_is(tmp_path):
    """A key such as `right` may also be a value of the user's, which a report must leave as it is."""
    path = tmp_path / "wording.toml"
    path.write_text(
        'right = ["Right.", "正確。"]\nnoted = ["{verdict} Note: {note}", "{verdict}備註：{note}"]\n'
        '[names]\nhit_rate = "命中率"\n',
        "utf-8",
    )
    with open_context("evaluate") as ctx:
        say = ctx.service(Wordings).load(path)
    assert say("noted", verdict=say("right"), note="right") == "Right. Note: right"
    assert say.translations == {
        "zh-TW": {"hit_rate": "命中率", "Right.": "正確。", "Right. Note: right": "正確。備註：right"}
    }
