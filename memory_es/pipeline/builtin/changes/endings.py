"""Deciding which earlier statements a new one ends, or only says again.

Rules exclude what can end nothing. A small neural network judges the rest; `scripts/changes` has
its training. Ending a fact that still holds is worse than showing two, so it has to be fairly sure.
"""

import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from operator import itemgetter
from typing import Any

from memory_es.pipeline.builtin.changes.coverage import answers_for
from memory_es.pipeline.builtin.changes.features import features_of
from memory_es.pipeline.builtin.changes.reading import Reading

MIN_PROBABILITY = 0.5
MIN_PROBABILITY_OF_OTHERS = 0.8  # when it ends more than one
MIN_SHARE_OF_RULE = 0.5  # of its words, in a statement that ends it without opposing any

_LINKS = ("retired", "topic", "rival_listed", "old_near", "undenied")
_SIDE_BY_SIDE = ("other_subject", "contrast", "is_addition", "is_one_of_many", "both_scoped")
_OPPOSITIONS = ("rival_typed", "rival_listed", "rival_loosely", "retired", "denied", "undenied")
_NOT_ASSERTED = {"question", "joke", "hypothetical"}


def can_end(reading: Reading) -> bool:
    """A question, joke, hypothetical or memory of old times ends nothing."""
    marks = reading.marks
    is_memory = "former" in marks and not marks & {"now", "change", "clause"}
    return not (marks & _NOT_ASSERTED or is_memory)


def looks_like_change(reading: Reading) -> bool:
    """Whether it might end a statement with which it has no word in common."""
    is_marked = bool(reading.marks & {"change", "now", "drop", "dropped", "permit"})
    has_value = bool(reading.values) and "past" not in reading.marks
    return (is_marked or has_value) and can_end(reading)


def ended_by(new: Reading, olds: Sequence[Reading]) -> list[int]:
    """The positions of those of `olds` that `new` ends."""

    def chosen(rivals: Sequence[Reading]) -> list[int]:
        return choose(probabilities(features_of(new, rivals, among=olds), _network()))

    places = [at for at, old in enumerate(olds) if answers_for(new, old)] if can_end(new) else []
    # The others still compete, which can only lower a chance. Mostly there is none to lower.
    if not (places and chosen([olds[at] for at in places])):
        return []
    return [at for at in chosen(olds) if at in places]


def choose(chances: Sequence[float]) -> list[int]:
    needed = max(MIN_PROBABILITY, min(max(chances), MIN_PROBABILITY_OF_OTHERS))
    return [at for at, chance in enumerate(chances) if chance >= needed]


def probabilities(rows: Sequence[dict[str, float]], network: dict[str, Any]) -> list[float]:
    import numpy as np  # slow to import, and commands that run no pipeline do not need it

    inputs = np.array(list(map(itemgetter(*network["features"]), rows)), float)
    hidden = np.maximum(inputs @ network["hidden"] + network["hidden_bias"], 0)
    chances = 1 / (1 + np.exp(-hidden @ network["output"] - network["bias"]))
    return [float(p) * _is_possible(row) for row, p in zip(rows, chances, strict=True)]


def _is_possible(row: dict[str, float]) -> bool:
    """They must have something in common, and be about the same thing or person.

    Without a word of change, they must also disagree, and not merely stand side by side.
    """
    if row["other_label"] or (row["other_owner"] and not row["retired"]):
        return False
    if row["no_overlap"] and not any(row[name] for name in _LINKS):
        return False
    is_opposed = any(row[name] for name in _OPPOSITIONS)
    if row["was_require"] and not is_opposed and row["old_covered"] < MIN_SHARE_OF_RULE:
        return False
    if row["marked"] or row["lifts"] or (row["denied"] and row["disagree"]):
        return True
    if any(row[name] for name in _SIDE_BY_SIDE):
        return False
    if row["is_new"] and row["is_single"]:
        return bool(row["disagree"] or row["both_own"])
    return bool(row["disagree"]) and (row["undenied"] > 0.75 or _differ_in_one_place(row))


def _differ_in_one_place(row: dict[str, float]) -> bool:
    """Another name with another figure is another matter, and a day does not answer "with what"."""
    if row["rival_typed"] or row["rival_loosely"]:
        return not row["both_own"]
    if row["value_unasked"] or row["value_unanswered"] or not row["is_single"]:
        return False
    return bool(row["same_frame"] or row["rival_words"] or row["rival_listed"])


def speaks_for(new: Reading, old: Reading, old_speaker: str) -> bool:
    """Whether a teammate's statement can bear on `old`, which may be about its speaker alone."""
    is_named = any(word.written.casefold() == old_speaker.casefold() for word in new.words)
    is_personal = "me" in old.marks and not old.marks & {"we", "change"}
    return not is_personal or is_named or "handover" in new.marks or "owner" in old.topics


def is_rewording(new: Reading, old: Reading) -> bool:
    """The same words, but for fillers and synonyms, in the same order or turned around.

    "Tea is what I prefer" turns "I prefer tea" around; "Bo leads Al" does not turn "Al leads Bo".
    """
    if new.terms.keys() != old.terms.keys() or not new.terms or "question" in new.marks:
        return False
    if (new.marks ^ old.marks) & {"past", "former"}:
        return False
    first, second = old.gist, new.gist
    return any(first[at:] + first[:at] == second for at in range(len(first)))


@cache
def _network() -> dict[str, Any]:
    import numpy as np

    stored = json.loads(files(__package__).joinpath("network.json").read_bytes())
    return {name: part if name == "features" else np.array(part) for name, part in stored.items()}
