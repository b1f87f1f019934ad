"""Whether a new statement answers for an old one, so that ending that would lose nothing true.

The network has only seen statements of one fact each. Two long ones share some words and differ in
some figure by chance, and a word of change in one of their clauses says nothing of the others.
"""

from itertools import pairwise

from memory_es.pipeline.builtin.changes.features import TYPED, are_alike, rival_kinds
from memory_es.pipeline.builtin.changes.reading import Reading

# In the weight of words, of which a rare one has 1. How much of the old statement the new one may
# leave unmentioned:
MAX_LEFT, MAX_LEFT_IF_NAMED, MAX_LEFT_BY_STANCE = 4.0, 5.5, 1.2
MAX_LEFT_BY_PLAIN_WORD = 2.0  # when what it retires is neither a name nor a value
# How much both may have that the other lacks:
MAX_APART, MAX_APART_UNMARKED = 6.8, 4.3
MAX_APART_BY_PLAIN_WORD = 6.0
MAX_APART_UNOPPOSED = 3.4  # when it has a word of change, but no new name or value
APART_PER_SHARED = 1.5  # and more for each shared word, when it has another figure
MAX_APART_OF_PURSUITS = 2.0  # when it only says "now" of what its speaker does
MAX_APART_ON_OTHER_DAY = 2.0
MIN_SHARED_BY_ECHO = 2.4  # which says much the same, and gives no other name or figure

_DAYS = {"month", "date"}


def answers_for(new: Reading, old: Reading) -> bool:
    if (left := _weight_beside(old, new)) > MAX_LEFT_IF_NAMED:
        return False
    is_known = not new.retired or new.retired.keys() & old.retired  # both tell of the same change
    retired = set() if is_known else set(new.retired)
    named = retired and retired & (old.keys | old.all_values)
    apart = left + (added := _weight_beside(new, old))
    if not named and (left > MAX_LEFT or apart > MAX_APART):
        return False
    if "stance" in new.marks:
        has_rival = old.all_values - new.all_values and new.all_values - old.all_values
        return bool(has_rival) and "change" in new.marks and left + added / 3 <= MAX_LEFT_BY_STANCE
    if "new" in old.marks and _called(new, "the old") & _called(old, "new"):
        return False  # the two stand side by side
    if "stance" in old.marks and _called(new, "from") & _called(old, "from"):
        return False  # progress from where a goal started is not a new goal
    rivals = rival_kinds(new, old)
    if apart > MAX_APART_ON_OTHER_DAY and _is_another_occasion(new, old, rivals):
        return False
    lifts = "permit" in new.marks and old.marks & {"forbid", "require"}
    if named:
        is_plain = new.code == "en" and not named & (old.names | old.all_values)
        # "I don't have to …" says little of a statement that demanded nothing.
        is_near = apart <= MAX_APART_BY_PLAIN_WORD and bool(lifts or "permit" not in new.marks)
        return not is_plain or left <= MAX_LEFT_BY_PLAIN_WORD or is_near
    is_turned = retired or lifts or new.denied != old.denied
    is_announced = is_turned or new.marks & {"change", "now"}
    if apart > MAX_APART_UNMARKED and not (is_announced or new.marks & {"new", "permit"}):
        return False
    if is_turned:
        return True
    if _is_echo(new, old, left, added) or (not is_announced and _stands_beside(new, old)):
        return False
    return _has_other_value(new, old, rivals, apart)


def _is_echo(new: Reading, old: Reading, left: float, added: float) -> bool:
    own_marks = new.marks - old.marks
    if not left + added and old.figures <= new.figures and not own_marks & {"change", "now"}:
        return True
    if "permit" in own_marks or not (new.all_values <= old.all_values and new.names <= old.names):
        return False
    shared = sum(old.terms.values()) - left
    return not left + added or shared >= max(MIN_SHARED_BY_ECHO, 2 * left)


def _is_another_occasion(new: Reading, old: Reading, rivals: set[str]) -> bool:
    """A date is given anew in "moved to 3 May" or "is on 3 May", but not in "I met Al on 3 May"."""
    is_same_month = "month" in new.values and "month" in old.values and "number" in rivals
    if not (rivals & _DAYS or is_same_month):
        return False
    is_set = False
    for word in new.words:
        if word.kind in _DAYS and is_set:
            return False
        is_set |= bool(word.marks & {"is", "now", "until"}) or word.written == "to"
        is_set &= not word.weight and word.kind != "time"
    return True


def _stands_beside(new: Reading, old: Reading) -> bool:
    """For a statement without a word of change."""
    if "past" in new.marks and "plan" in old.marks and "plan" not in new.marks:
        return True  # progress is not a new target
    purposes = new.scopes - old.terms.keys() - new.names - new.all_values
    if purposes and _called(new, "for") and not _called(old, "for"):
        return True  # "the limit for guests" is narrower than "the limit"
    paths = new.values.get("path", set()) ^ old.values.get("path", set())
    return any({word, old.modifiers.get(thing)} <= paths for thing, word in new.modifiers.items())


def _has_other_value(new: Reading, old: Reading, rivals: set[str], apart: float) -> bool:
    """A word of change is not enough: something must take the place of what was said."""
    if rivals - TYPED:  # one can like or play several things
        return "many" not in new.marks & old.marks or "change" in new.marks
    if new.code != "en":  # only there are names and the weights of words known well enough
        return True
    is_on_topic = bool(new.topics & old.topics)
    if rivals or are_alike(old.values.keys() - new.values, new.values.keys() - old.values):
        shared = sum([weight for term, weight in old.terms.items() if term in new.terms])
        return apart <= MAX_APART_UNOPPOSED + APART_PER_SHARED * (shared or 2 * is_on_topic)
    if _only_says_more(new, old):
        return False
    if new.names - old.terms.keys():
        return True
    is_event = {"past", "plan"} & old.marks & new.marks and "change" not in old.marks
    if is_event or "stance" in old.marks:
        return False
    is_announced = _words_of_change(new) - _words_of_change(old)
    is_pursuit = "me" in old.marks and not old.marks & {"is", "single"}  # of which one has many
    if not is_announced and (is_pursuit or "change" in new.marks):
        return apart <= MAX_APART_OF_PURSUITS or (is_on_topic and "change" not in new.marks)
    return is_on_topic or apart <= MAX_APART_UNOPPOSED


def _words_of_change(reading: Reading) -> set[str]:
    return {word.text for word in reading.words if "change" in word.marks}


def _only_says_more(new: Reading, old: Reading) -> bool:
    """It has all of the old one's words, and not as in "Bo does it now, Al has left"."""
    if old.names or "permit" in new.marks or not old.all_values <= new.all_values:
        return False
    places = [at for at, word in enumerate(new.words) if word.text in old.terms]
    if not places or not old.terms.keys() <= new.terms.keys():
        return False
    is_broken = any("now" in word.marks for word in new.words[places[0] : places[-1]])
    return bool(old.values) or not is_broken


def _called(reading: Reading, attribute: str) -> set[str]:
    """The words that follow this one."""
    return {b.text for a, b in pairwise(reading.words) if a.written.casefold() == attribute}


def _weight_beside(one: Reading, other: Reading) -> float:
    """Of the words that the other does not take up."""
    terms, retired = other.terms, other.retired
    return sum([w for term, w in one.terms.items() if term not in terms and term not in retired])
