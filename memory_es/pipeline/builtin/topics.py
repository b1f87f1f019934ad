"""Choosing the topics of a profile, and the notes for each.

Every run chooses among all notes, old and new, so one note at a time and thousands at once lead to
much the same scenes. What exists is favoured, which keeps names and lines from moving to and fro.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from memory_es.pipeline.builtin.lexicon import lists
from memory_es.pipeline.builtin.notes import OTHER, Note, aspect, is_trait, when
from memory_es.pipeline.builtin.pace import Pace

INCUMBENCY = 1.6  # multiplies the worth of a topic that has a scene
INERTIA = 0.25  # adds to a note's affinity for the scene that holds it
CONTEXT = 0.4  # a note's share in the affinities of the one before it in its message
MIN_USES = 3  # of a word, before it can be a topic


async def group(
    notes: Sequence[Note], fixed: Collection[str], slots: int, pace: Pace
) -> dict[str, list[Note]]:
    """The notes, oldest first, by topic: `fixed` ones, and at most `slots` more.

    With no slot at all, what fits no fixed topic still comes back under OTHER.
    """
    notes = sorted(notes, key=when)
    fits = await _candidates(notes, fixed, pace)
    reserved = OTHER not in fixed
    chosen = await _choose(notes, fits, fixed, slots - reserved, pace)
    groups = await _assign(notes, fits, chosen, pace)
    if len(notes) > 20:  # later choices may have left an early one with next to nothing
        chosen = [t for t in chosen if t in fixed or len(groups.get(t, ())) > 1]
        groups = await _assign(notes, fits, chosen, pace)
    for topic in chosen:  # context alone gives a topic no words for its title
        if topic not in fixed and not any(topic in n.affinity for n in groups.get(topic, ())):
            groups[OTHER] = groups.get(OTHER, []) + groups.pop(topic, [])
    return {topic: sorted(members, key=when) for topic, members in groups.items() if members}


async def _candidates(
    notes: Sequence[Note], fixed: Collection[str], pace: Pace
) -> dict[str, dict[Note, float]]:
    """Themes, and the words that recur as nouns, each with the notes that would fit."""
    uses, as_noun = Counter[str](), Counter[str]()
    fits = defaultdict[str, dict[Note, float]](dict)
    before = None
    for note in notes:
        uses.update({mention.word.stem for mention in note.mentions})
        as_noun.update({mention.word.stem for mention in note.mentions if mention.is_noun})
        if before and _continues(note, before):
            for topic, fit in before.affinity.items():
                fits[topic][note] = CONTEXT * fit
        for topic, fit in note.affinity.items():
            fits[topic][note] = fit
        before = note
        await pace()
    known = {*fixed, *lists().chinese_titles, *(note.home for note in notes)}
    return {
        topic: fit
        for topic, fit in fits.items()
        if topic in known or (uses[topic] >= MIN_USES and as_noun[topic] * 3 >= uses[topic] * 2)
    }


def _continues(note: Note, before: Note) -> bool:
    stands_alone = is_trait(note.atom) or aspect(note.atom) == "rules"
    return not stands_alone and note.atom.messages[:1] == before.atom.messages[:1]


async def _choose(
    notes: Sequence[Note],
    fits: dict[str, dict[Note, float]],
    fixed: Collection[str],
    slots: int,
    pace: Pace,
) -> list[str]:
    """Greedily, the topics that improve the notes' fit most. A topic's worth can only fall."""
    incumbents, best = {note.home for note in notes}, dict.fromkeys(notes, 0.0)
    least = min(0.5 + len(notes) / 25, 2.0)
    chosen: list[str] = []

    def take(topic: str) -> None:
        chosen.append(topic)
        best.update({n: fit for n, fit in fits.get(topic, {}).items() if fit > best[n]})

    def worth(topic: str) -> float:
        gain = sum([fit - best[n] for n, fit in fits[topic].items() if fit > best[n]])
        return gain * (INCUMBENCY if topic in incumbents else 1)

    for topic in fixed:
        take(topic)
    queue = sorted((-float("inf"), topic) for topic in fits if topic not in fixed)
    while queue and len(chosen) < len(fixed) + slots and -queue[0][0] >= least:
        _, topic = heapq.heappop(queue)
        now = worth(topic)
        if now >= least and (not queue or now >= -queue[0][0]):
            take(topic)
        else:
            heapq.heappush(queue, (-now, topic))
        await pace()
    return chosen


async def _assign(
    notes: Sequence[Note], fits: dict[str, dict[Note, float]], chosen: Sequence[str], pace: Pace
) -> dict[str, list[Note]]:
    best = dict.fromkeys(notes, (0.0, OTHER))
    for topic in chosen:
        for note, fit in fits.get(topic, {}).items():
            best[note] = max(best[note], (fit + INERTIA * (note.home == topic), topic))
        await pace()
    groups = defaultdict(list)
    for note, (fit, topic) in best.items():
        groups[note.home if not fit and note.home in chosen else topic].append(note)
    return dict(groups)
