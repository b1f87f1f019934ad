"""Two facts that both stand, but which a question shows to be rival answers.

It does so by asking for one figure that they give differently, or by naming one alternative from
each. If the later plainly announces a change, the older is shown as outdated. In doubt both stay.
"""

import heapq
from collections.abc import Sequence
from itertools import permutations

from memory_es.search.block import cues
from memory_es.search.block.candidates import BY_WORTH, Candidate, Precedence, Quotable
from memory_es.search.block.question import Question
from memory_es.search.block.quoting import as_outdated
from memory_es.search.block.references import Section
from memory_es.search.block.repeats import text_of
from memory_es.search.terms import query_terms

BEST_ANSWERS = 4


def date_rivals(question: Question, candidates: Sequence[Candidate]) -> None:
    if not (question.is_short and question.is_question):
        return
    answers = {
        c: c.source
        for c in candidates
        if not c.fate and isinstance(c.source, Quotable) and c.matched(question.terms)
        if not c.source.quote.by_assistant and c.source.quote.section != Section.OUTDATED
    }
    for older, later in permutations(heapq.nlargest(BEST_ANSWERS, answers, key=BY_WORTH), 2):
        old, new = answers[older], answers[later]
        # What one user keeps to themselves ends nothing of the team's.
        may_end = new.is_shared or not (old.is_shared or old.quote.speaker)
        may_end = may_end and old.metadata == new.metadata
        if may_end and old.quote.day < new.quote.day and _replaces(question, later, older):
            older.source, older.claim = as_outdated(old, new.quote.day), Precedence.NONE


def _replaces(question: Question, later: Candidate, older: Candidate) -> bool:
    new, old = text_of(later).lower(), text_of(older).lower()
    if later.passage.asks or not cues.CHANGES.search(cues.spaced(new)) or cues.ADDS.search(new):
        return False
    in_new, in_old = later.matched(question.terms), older.matched(question.terms)
    if either := cues.EITHER.search(question.query.text):
        first, second = ({term.text for term in query_terms(side)} for side in either.groups())
        picks = {(bool(held & first), bool(held & second)) for held in (in_new, in_old)}
        return picks == {(True, False), (False, True)} and _are_on_one_matter(question, new, old)
    figures = [set(cues.FIGURE.findall(text)) for text in (new, old)]
    differ = all(figures) and figures[0].isdisjoint(figures[1])
    is_asked = question.wants_a_figure and in_new <= in_old
    is_asked = is_asked and 2 * len(in_new) >= len(in_old)  # not by a stray word
    return differ and is_asked and _are_on_one_matter(question, new, old)


def _are_on_one_matter(question: Question, new: str, old: str) -> bool:
    """Neither is narrowed by a word that the other lacks, as "audit logs" is beside "app logs"."""
    return all(
        _qualifiers(question, one) <= {term.text for term in query_terms(other)}
        for one, other in ((new, old), (old, new))
    )


def _qualifiers(question: Question, text: str) -> set[str]:
    """The terms that open a clause up to the question's, and those after "for", "of" and so on."""
    found = set[str]()
    for clause in cues.CHANGES.sub(",", cues.FIGURE.sub(",", f" {text}")).split(","):
        terms = [term.text for term in query_terms(clause) if len(term.text) > 2]
        asked = [n for n, term in enumerate(terms) if term in question.terms]
        found.update(terms[: asked[0]] if asked else ())
    for scope in cues.SCOPE.findall(text):
        found.update(term.text for term in query_terms(scope))
    return found - question.terms
