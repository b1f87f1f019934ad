"""Fitting the lines that an L3 run proposes into the persona as it stands."""

from collections import defaultdict
from collections.abc import Sequence

from memory_es.domain.scenes import EMPTY, Block, cited


def rewrite(old: Sequence[Block], proposed: Sequence[Block]) -> list[Block]:
    """The proposal, with every line that a person wrote kept after the line that it followed.

    A line that a person corrected wins over a proposed one from the same atoms, and a line that
    is proposed again keeps its origin.
    """
    typed = [block for block in old if block.by_person]
    corrected, said = set(cited(typed)), {block.text for block in typed}
    unchanged = {(block.text, block.atoms): block for block in old}
    lines = [
        unchanged.pop((block.text, block.atoms), block)
        for block in proposed
        if block.text not in said
        and (block.is_heading or not block.atoms or not corrected.issuperset(block.atoms))
    ]

    surviving = {block.text_id for block in lines}
    following: defaultdict[int, list[Block]] = defaultdict(list)
    anchor, gap = 0, 0
    for block in old:
        if block.by_person:
            following[anchor] += [*[EMPTY] * gap, block]
        elif block.text_id and block.text_id in surviving:
            anchor = block.text_id
        gap = 0 if block.text else gap + 1

    result = [*opening, EMPTY] if (opening := following.pop(0, [])) and lines else opening
    for block in lines:
        if block.text or (result and result[-1].text):
            result += [block, *following.pop(block.text_id, [])]
    while result and not result[-1].text:
        result.pop()
    return result
