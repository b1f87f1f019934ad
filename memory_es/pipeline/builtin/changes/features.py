"""What the classifier sees of a new statement and the earlier ones that it might end."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

from memory_es.pipeline.builtin.changes.lexicon import vocabulary
from memory_es.pipeline.builtin.changes.reading import Reading

_QUANTITIES = {"number", "time", "date", "duration", "money", "percent", "weight", "length"}
_QUANTITIES |= {"volume", "size", "temperature", "version"}
_WHEN = {"time", "date", "weekday", "month", "daytime", "frequency"}
TYPED = _QUANTITIES | _WHEN | {"channel", "email", "path", "code"}
_SINGLE = {"home", "boss", "name", "car", "diet", "status", "brevity", "tone", "measure"}
_RIVALRIES = ("typed", "listed", "loosely", "names", "words")
_MARKS_OF_NEW = ("change", "now", "new", "permit", "addition", "unchanged", "unsure", "past")
_MARKS_OF_OLD = ("forbid", "require", "for_now")


def features_of(
    new: Reading, olds: Sequence[Reading], among: Sequence[Reading] = ()
) -> list[dict[str, float]]:
    """Each is compared with the best. A word counts for less if many that were found have it."""
    counts = Counter(chain.from_iterable(old.terms for old in among or olds))
    rows = [_pair(new, old, counts) for old in olds]
    scores = sorted((row["score"] for row in rows), reverse=True)
    for row in rows:
        rival = scores[1:2] if row["score"] == scores[0] else scores[:1]
        row["lead"] = max(-1.0, min(1.0, row["score"] - sum(rival)))
    return rows


def rival_kinds(new: Reading, old: Reading) -> set[str]:
    """The kinds of value of which each has one that the other lacks."""
    pairs = ((kind, own, old.values.get(kind)) for kind, own in new.values.items())
    return {kind for kind, own, other in pairs if other and not (own <= other or other <= own)}


def _pair(new: Reading, old: Reading, counts: Counter[str]) -> dict[str, float]:
    kinds = new.values.keys() & old.values.keys()
    rivals = rival_kinds(new, old)
    values = {value for kind in rivals for value in new.values[kind] ^ old.values[kind]}
    new_all = new.retired | new.terms
    old_matter, new_matter = (
        {t: weight / max(1, counts[t]) ** 0.5 for t, weight in terms.items() if t not in values}
        for terms in (old.terms, new_all)
    )
    shared = old_matter.keys() & new_matter.keys()
    near_old, near_new = _near(old_matter.keys() - shared, new_matter.keys() - shared)
    overlap = sum(min(old_matter[t], new_matter[t]) for t in shared)
    old_values, new_values = old.all_values, new.all_values
    affirmed = (old.terms.keys() | old_values) - old.denied
    retired = sum(weight for term, weight in new.retired.items() if term in affirmed | old.denied)
    denied = (new.denied & affirmed) - old.denied
    banned = {term: old_matter.get(term, 0.5) for term in old.denied}
    topics = (new.topics | new.values.keys()) & (old.topics | old.values.keys())
    topics = (topics - TYPED) & (new.topics | old.topics)
    modifiers = [(old.modifiers.get(term), new.modifiers.get(term)) for term in shared]
    only_old = [a is not None and a in old_matter and a not in new_all for a, _ in modifiers]
    only_new = [b is not None and b in new_matter and b not in old.terms for _, b in modifiers]
    typed_old, typed_new = old.values.keys() & TYPED, new.values.keys() & TYPED
    contrasts = {name for name in new.contrasts if old.contrasts.get(name)}
    is_marked = bool(new.marks & {"change", "now"} or retired or (new.retired and rivals))
    is_other = bool(old.terms.keys() - new.terms.keys() and new.terms.keys() - old.terms.keys())
    has_own = [_has_own_word(one, other) for one, other in ((old, new), (new, old))]
    row: dict[str, float] = {
        "overlap": min(overlap, 3) / 2,
        "no_overlap": overlap < 0.3,
        "old_covered": _share(old_matter, shared),
        "new_covered": _share(new_matter, shared),
        "old_near": _share(old_matter, near_old),
        "new_near": _share(new_matter, near_new),
        "old_left": min(sum(w for t, w in old_matter.items() if t not in shared), 4) / 3,
        "new_left": min(sum(w for t, w in new_matter.items() if t not in shared), 4) / 3,
        "same_frame": old_matter.keys() - old.names == new_matter.keys() - new.names,
        "is_one_of_many": "many" in old.marks,
        "handed_over": is_marked and "owner" in topics and [*old.terms][1:] == [*new.terms][1:],
        "both_own": all(has_own),
        "is_single": _has_one_value(old) and _has_one_value(new),
        "old_head": _share(_head(old_matter), shared),
        "new_head": _share(_head(new_matter), shared),
        "topic": min(len(topics), 2) ** 0.5,
        "rival_typed": bool(rivals & TYPED),
        "rival_listed": bool(rivals - TYPED),
        "rival_loosely": not rivals & TYPED and are_alike(typed_old - kinds, typed_new - kinds),
        "rival_names": bool(old.names - new_all.keys() and new.names - old.terms.keys()),
        "rival_words": bool(old.attribute) and old.attribute == new.attribute and is_other,
        "same_values": bool(old_values) and old_values <= new_values,
        "same_names": bool(old.names) and old.names <= new.terms.keys(),
        "value_unanswered": bool(typed_old) and not typed_new,
        "value_unasked": bool(typed_new) and not typed_old,
        "other_type": bool(typed_old and typed_new and not typed_old & typed_new),
        "retired": min(retired, 1.5),
        "retired_share": _share(new.retired, affirmed | old.denied),
        "retired_value": bool(new.retired.keys() & (old_values | old.names)),
        "retires_other": bool(new.retired) and not retired,
        "returns": bool(old.retired.keys() & (new.terms.keys() | new_values)),
        "denied": _share(old.terms, denied) ** 0.5 if denied else 0,
        "undenied": _share(banned, (new.terms.keys() | new.retired.keys()) - new.denied),
        "both_modified": any(a and b for a, b in zip(only_old, only_new, strict=True)),
        "old_modified": any(only_old),
        "new_modified": any(only_new),
        "old_scoped": bool(old.scopes & old_matter.keys() - shared),
        "new_scoped": bool(new.scopes & new_matter.keys() - shared),
        "contrast": any(not old.contrasts[name] & new.contrasts[name] for name in contrasts),
        "one_sided": bool(old.contrasts.keys() ^ new.contrasts.keys()),
        "other_person": old.contrasts.get("person") != new.contrasts.get("person"),
        "other_owner": bool(_owner(old) and _owner(old) not in new.terms)
        or bool(_owner(new) and _owner(new) not in old.terms and "me" in old.marks),
        "other_subject": _are_apart(old.subject, new.subject, old, new)
        or (_leads_apart(old_matter, shared) and _leads_apart(new_matter, shared)),
        "other_label": any(old.labels.get(term, n) != n for term, n in new.labels.items()),
        "both_mine": "me" in old.marks and "me" in new.marks,
        "marked": is_marked,
        "old_event": "past" in old.marks and not old.marks & {"change", "now"},
        "new_event": "past" in new.marks and not is_marked,
        "lifts": "permit" in new.marks and bool(old.marks & {"forbid", "require"}),
        "bans": "forbid" in new.marks and "forbid" not in old.marks,
    }
    row |= {f"is_{mark}": mark in new.marks for mark in _MARKS_OF_NEW}
    row |= {f"was_{mark}": mark in old.marks for mark in _MARKS_OF_OLD}
    has_rival = any(row[f"rival_{how}"] for how in _RIVALRIES)
    row["disagree"] = has_rival or row["same_frame"] or max(row["denied"], row["undenied"]) > 0.75
    row["both_scoped"] = row["old_scoped"] and row["new_scoped"] and row["rival_typed"]
    row["marked_rival"] = has_rival and (is_marked or "new" in new.marks)
    row["same_slot"] = has_rival and bool(row["same_frame"] or (topics and row["both_mine"]))
    row["score"] = (
        row["overlap"]
        + 0.5 * (row["old_covered"] + row["old_near"] + row["retired"])
        + 0.3 * (row["topic"] + row["rival_typed"] + 1.5 * row["rival_listed"] - row["contrast"])
    )
    return row


def _has_own_word(reading: Reading, other: Reading) -> bool:
    """One that the other lacks, and that is no figure or day."""
    own = (w for w in reading.words if w.weight > 0.3 and not (w.kind or w.sense.kinds & TYPED))
    return any(reading.terms.get(w.text, 0) > 0.4 and w.text not in other.terms for w in own)


def _has_one_value(reading: Reading) -> bool:
    """A thing is somewhere or something, and one has one home. But people do many things."""
    if reading.marks & {"is", "single"} or (reading.topics | reading.values.keys()) & _SINGLE:
        return True
    if "job" in reading.topics and "me" in reading.marks:
        return True
    is_named = any(word.is_name and word.written.istitle() for word in reading.words[:1])
    is_somebody = is_named or bool(reading.marks & {"me", "we"})
    return reading.code == "en" and not is_somebody and "owner" not in reading.topics


def _owner(reading: Reading) -> str:
    """The relative or friend that it starts with, as in "my sister lives in Bern"."""
    first = next(iter(reading.terms), "")
    return first if first in reading.contrasts.get("person", ()) else ""


def _leads_apart(matter: dict[str, float], shared: set[str]) -> bool:
    """Whether a word of its own comes before the first one that both have."""
    first = next(iter(_head(matter)), None)
    return bool(shared and first and first not in shared)


def _are_apart(first: str, second: str, old: Reading, new: Reading) -> bool:
    """Whether each starts with a word that the other lacks."""
    has_both = bool(first and second)
    return has_both and first != second and not (first in new.terms or second in old.terms)


def _near(old: set[str], new: set[str]) -> tuple[set[str], set[str]]:
    """The words of each that have a word of like meaning in the other."""
    known = vocabulary()
    pairs = [(a, b) for a in old if a in known for b in known[a][1].split() if b in new]
    pairs += [(a, b) for a in old for b in new if a[:3] == b[:3] and _is_short_for(a, b)]
    return {a for a, _ in pairs}, {b for _, b in pairs}


def _is_short_for(one: str, other: str) -> bool:
    """Either way round."""
    return len(one) > 2 and (one.startswith(other) or other.startswith(one))


def _share(terms: dict[str, float], among: Iterable[str]) -> float:
    return sum(terms.get(term, 0) for term in among) / (sum(terms.values()) or 1)


def _head(terms: dict[str, float]) -> dict[str, float]:
    """The first words tend to be the subject."""
    return dict([item for item in terms.items() if item[1] > 0.3][:2])


def are_alike(old: set[str], new: set[str]) -> bool:
    """A bare number may stand for any quantity, and a day for a date."""
    is_bare = "number" in old | new and bool(old & _QUANTITIES and new & _QUANTITIES)
    return is_bare or bool(old & _WHEN and new & _WHEN)
