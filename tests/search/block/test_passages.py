import pytest

from memory_es.domain.scenes import Block, Scene, SceneRevision
from memory_es.search.block import layout, prose
from memory_es.search.block.outline import outline
from tests.support.memory import START

LONG = "I have been planning the move to the new office on the river for the last three months"


def quoted(text):
    """Each passage, together with those that it needs."""
    passages = prose.split(text)
    groups = (sorted({n, *passage.needs}) for n, passage in enumerate(passages))
    return [" + ".join(layout.cut(text, passages[n].span) for n in group) for group in groups]


@pytest.mark.parametrize(
    "text, first",
    [
        ("My sprint ends on 29 March, can you help me plan it?", "My sprint ends on 29 March"),
        ("My sprint ends in May, but I'm not sure what to do", "My sprint ends in May"),
        (f"{LONG}, and I have booked the movers for the first week of June.", LONG),
        ("Dr. Okafor is my dentist. She sees me on Mondays at noon.", "Dr. Okafor is my dentist."),
        (
            "- **Rent** is due on the first\n- Water is extra in winter",
            "**Rent** is due on the first",
        ),
        ("我住在杭州的西湖区，请问附近有什么好吃的？", "我住在杭州的西湖区"),
        ("See [Image #1] for the chart", "See [redacted] for the chart"),
    ],
)
def test_a_statement_is_quoted_without_what_follows_it(text, first):
    assert quoted(text)[0].partition(" + ")[0] == first


@pytest.mark.parametrize(
    "text",
    [
        f"If {LONG} and it all falls through, I will stay in the old one for another year.",
        f"{LONG}, but I have called it all off for good since the flood in May.",
        "Aisle seat on flights. Never window.",
    ],
)
def test_a_condition_a_contrast_or_an_afterthought_is_never_cut_off(text):
    assert quoted(text)[0].startswith(text[:12]) and quoted(text)[0].endswith(text[-12:])


def test_a_pronoun_brings_what_it_refers_to_and_a_transcript_its_speaker():
    text = f"Ann: {LONG}. It starts on a Monday in the first week of June."
    assert quoted(text)[-1] == f"Ann: + {LONG}. + It starts on a Monday in the first week of June."


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_row_of_a_table_is_whole_and_brings_its_header(end):
    rows = ["| Week | Task |", "| :-- | --- |", "| 1 | Sand it. Then prime it. |", "| 2 | Paint |"]
    text = end.join([f"{LONG}.", *rows, f"{LONG} too."])
    assert quoted(text)[2:] == [f"{rows[0]} + {rows[2]}", f"{rows[0]} + {rows[3]}", f"{LONG} too."]


def test_unclosed_code_and_encoded_bytes_are_left_out():
    assert quoted(f"Here is the logo {'QUJD' * 60}\n```py\nprint(1)")[0].startswith("Here is the")
    assert not any(
        "QUJD" in each or "print" in each for each in quoted(f"{'QUJD' * 60}\n```\nprint")
    )


def test_a_line_of_a_document_needs_what_it_stands_under():
    body = (
        "# Ops\n## NEVER on production\n## Reset\nFor a clean start:\n- drop it\n  - twice\n"
        "Done.\n## Hosts\n| name | port |\n|--|--|\n| db | 5432 |"
    )
    lines = body.split("\n")
    scene = Scene(SceneRevision(1, Block("a.md"), 1, 1, START, START), tuple(map(Block, lines)))
    passages = outline(scene, {}, "u").passages
    above = {lines[p.span[0]]: [lines[passages[n].span[0]] for n in p.needs] for p in passages}
    assert above["  - twice"] == lines[:5]
    assert above["Done."] == lines[:3]
    assert above["| db | 5432 |"] == ["# Ops", "## Hosts", "| name | port |"]
