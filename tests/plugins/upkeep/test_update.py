import re
import tarfile
from pathlib import Path

import pytest
from upkeep_support import Figures, checked, generate, save, stale

from lladar_core import LladarError, create_test_dataset
from support import ROOT, assert_fits, lladar, read_json, read_jsonl, spawn, write, write_jsonl, write_records

PRICES = "# Club\n\n## Prices\n\nA towel $3. A locker $5.\n\nA swim $8.\n\nA sauna $12.\n"


def update(old="d.jsonl", new="e.jsonl", **options):
    rows = create_test_dataset(update=old, output=new, skill=Figures(), verbose=False, **options)
    assert rows == read_jsonl(new)
    assert_fits(read_json(f"{new}.generation.json"), "generation")
    return rows


def answers(rows):
    return [row["expected_answer"] for row in rows]


def test_stale_cases_are_replaced_in_place_and_new_text_gets_questions():
    generate({"a.md": PRICES})
    save({"a.md": PRICES.replace("$5", "$6").replace("A swim $8.", "Welcome."), "b.md": "A lesson $30.\n"})
    assert answers(update()) == ["$3", "$6", "$12", "$30"]
    account = read_json("e.jsonl.generation.json")["update"]
    assert (account["kept"], answers(account["removed"]), answers(account["added"])) == (2, ["$8"], ["$30"])
    assert stale("e.jsonl") == []
    assert update("e.jsonl", "f.jsonl") == read_jsonl("e.jsonl")


def test_a_persons_edits_and_deletions_outlast_any_number_of_updates():
    towel, locker, swim, sauna = generate({"a.md": PRICES})
    own = {"question": "Who are you?", "checks": {"contains": ["club"]}}
    edited = [own, swim | {"question": "Price of a dip?", "also_accepted": ["eight"]}, locker | {"must_pass": True}]
    write_jsonl("d.jsonl", [*edited, sauna | {"expected_answer": "$13"}])
    save({"a.md": PRICES.replace("$5", "$6").replace("$12", "$13").replace("$8.", "$8. Shower first.")})
    expected = [*edited[:2], edited[2] | {"expected_answer": "$6"}, sauna | {"expected_answer": "$13"}]
    assert update() == expected
    save({"a.md": Path("docs/a.md").read_text().replace(towel["expected_answer"], "$4") + "\nA cap $2.\n"})
    rows = update("e.jsonl", "f.jsonl")
    assert (rows[:4], answers(rows[4:])) == (expected, ["$2"])
    assert checked("f.jsonl")[1][1]["evidence"][0]["quote"] == "swim $8"


def test_a_replaced_case_keeps_a_persons_wording_and_checks():
    towel, *others = generate({"a.md": PRICES})
    own = {"question": "What does a towel cost?", "checks": {"not_contains": ["free"]}}
    write_jsonl("d.jsonl", [towel | own | {"also_accepted": ["three dollars"]}, *others])
    save({"a.md": PRICES.replace("$3", "$4")})
    assert update() == [towel | own | {"expected_answer": "$4"}, *others]
    save({"a.md": PRICES.replace("$3", "$2")})
    assert stale("e.jsonl") == ["$4"]


def test_moved_text_is_not_new_and_a_sample_grows_in_step_with_its_documents():
    lines = [f"One item{n} ${n}.\n\n" for n in range(100, 250)]
    before = generate({"a.md": "".join(lines[:100])}, count=10)
    save({"a.md": "".join(lines[50:100]), "b.md": "".join(lines[:50])})
    assert update() == before
    assert {case["evidence"][0]["file"] for case in read_json("e.jsonl.generation.json")["records"]} == {"docs/b.md"}
    save({"c.md": "".join(lines[100:])})
    assert answers(update("e.jsonl", "f.jsonl")) == answers(before) + [f"${n}" for n in range(200, 205)]
    assert len(update("e.jsonl", "g.jsonl", count=2)) == 12
    assert len(update("e.jsonl", "h.jsonl", count=0)) == 60


def test_the_command_prints_what_changed():
    text = "# Library\n\nMembers may borrow up to 12 books.\n\nA loan lasts 21 days.\n"
    save({"a.md": text})
    lladar("create", "test-dataset", "--knowledge", "docs", "--output", "d.jsonl")
    save({"a.md": text.replace("12", "5"), "b.md": "# Pool\n\nA swimming lesson lasts 45 minutes.\n"})
    printed = lladar("create", "test-dataset", "--update", "d.jsonl", "--output", "e.jsonl").stdout
    assert re.search(r"replaced: .*borrow.*\(12 books\) -> .*\n", printed)
    assert re.search(r"added: .*\(45 minutes\)\n", printed)
    assert {"5 books", "21 days", "45 minutes"} <= set(answers(read_jsonl("e.jsonl"))) - {"12 books"}


def test_what_would_lose_work_is_refused():
    generate({"a.md": PRICES, "b.md": "A lesson $30.\n"})
    with pytest.raises(LladarError, match="is an input"):
        update(new="d.jsonl", force=True)
    save({"a.md": "%PDF-1.4"})
    with pytest.raises(LladarError, match=r"docs/a.md cannot be read"):
        update()
    Path("docs").rename("elsewhere")
    with pytest.raises(LladarError, match="Give them with --knowledge"):
        update()
    with pytest.raises(LladarError, match=r"no own.jsonl.generation.json"):
        update(write_records("own.jsonl", [("Fee?", "$40")]))
    assert not list(Path().glob("e.jsonl*"))


def test_the_released_demos_dataset_goes_stale_and_is_updated():
    with tarfile.open(ROOT / "tests/released/demo.tar.xz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            write(member.name, archive.extractfile(member).read().decode())
    old = read_jsonl("demo/dataset.jsonl")
    assert create_test_dataset(update="demo/dataset.jsonl", verbose=False) == old
    for file in Path("demo/knowledge").iterdir():
        write(file, file.read_text("utf-8").replace("is 30 days", "is 45 days"))
    assert stale("demo/dataset.jsonl") == ["30 days"]
    new = create_test_dataset(update="demo/dataset.jsonl", output="e.jsonl", verbose=False)
    assert [row["expected_answer"] for row in old if row not in new] == ["30 days"]
    assert "45 days" in answers(new)


SKILL = """
import re
from lladar_core import Case, Evidence, Group, hookimpl

class Method:
    @hookimpl
    def lladar_generate(self, sources, ctx):
        def ask(chunk):
            schema = {"type": "object", "properties": {"question": {"type": "string"}}, "required": ["question"]}
            question = ctx.model.ask(chunk.text, schema)["question"]
            evidence = Evidence(chunk.file, chunk.heading, chunk.start, chunk.end, chunk.text)
            return Group([Case(question, re.search(r"\\$\\d+", chunk.text)[0], evidence=(evidence,))])

        yield from ctx.map(ask, sources.chunks())
"""


def test_a_killed_update_is_resumed_and_pays_only_for_changed_text(scripted):
    write("asker/SKILL.md", "---\nname: asker\ndescription: Asks.\n---\n")
    write("asker/skill.py", SKILL)
    victim = []

    def author(prompt, schema):
        if victim and len(model.prompts) >= 5:
            victim.pop().kill()
        return {"question": f"What is {re.search(r'item[0-9]+', prompt)[0]}?"}

    model = scripted(author)
    save({f"{n}.md": f"One item{n} $1.\n" for n in range(20)})
    command = ("create", "test-dataset", "--skill", "./asker", "--concurrency", 1, "--output")
    lladar(*command, "d.jsonl", "--knowledge", "docs")
    before = {file: file.read_bytes() for file in Path().glob("d.jsonl*")}
    save({f"{n}.md": f"One item{n} $2.\n" for n in range(15, 25)})
    model.prompts.clear()
    victim.append(process := spawn(*command, "e.jsonl", "--update", "d.jsonl"))
    process.communicate()
    assert process.returncode == -9
    assert not Path("e.jsonl").exists()
    lladar(*command, "e.jsonl", "--update", "d.jsonl", "--resume")
    assert len(model.prompts) == 10 + 1
    assert sorted(answers(read_jsonl("e.jsonl"))) == ["$1"] * 15 + ["$2"] * 10
    assert {file: file.read_bytes() for file in Path().glob("d.jsonl*")} == before
    lladar(*command, "f.jsonl", "--update", "e.jsonl")
    assert len(model.prompts) == 10 + 1


def test_adding_a_file_barely_changes_a_draw_with_the_same_seed():
    things = ["books", "maps", "films", "games", "tools", "scores", "lamps", "tents", "bikes", "kites"]
    for number, town in enumerate(["Alder", "Birch", "Cedar", "Elm", "Hazel", "Maple"]):
        lines = [f"{town} members may borrow up to {10 * number + n + 2} {thing}." for n, thing in enumerate(things)]
        save({f"{town}.md": f"# {town} Library\n\n" + "\n\n".join(lines)})
    before = create_test_dataset("docs", count=30, verbose=False)
    save({"Ash.md": "# Ash Pool\n\nA swimming lesson lasts 45 minutes. A locker costs $5.\n"})
    after = create_test_dataset("docs", count=30, verbose=False)
    assert len(before) == len(after) == 30
    assert len([row for row in before if row not in after]) <= 3
