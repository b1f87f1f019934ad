"""Cutting a sentence into clauses, and telling what each one does: state, instruct or ask."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from memory_es.domain.languages import START
from memory_es.pipeline.builtin.cues import Cues, opens
from memory_es.pipeline.builtin.lexicon import WordKind, kinds_of
from memory_es.pipeline.builtin.prose import Sentence

NEAR_CHARS = 25

_BREAK = re.compile(r"[,;:](?: |(?=[^ -~])|(?<=[^ -~].))| [-–—] |—")
_GAP = " ,;:!.–—"
_DIGIT = re.compile(r"\d")


class Role(Enum):
    STATEMENT = auto()
    RULE = auto()  # a command that is meant to last
    QUALIFIER = auto()  # "between us", "until Friday"
    MUSING = auto()  # a question in the form of a statement, but with figures in it
    CHAT = auto()
    QUESTION = auto()
    REQUEST = auto()


ASKING = (Role.QUESTION, Role.REQUEST)


@dataclass(slots=True)
class Clause:
    start: int  # in its sentence, after any words that lead in to it
    end: int
    cued: str  # as cues are looked for in it
    kinds: list[WordKind]
    is_linked: bool  # by "and", "but" or a semicolon
    is_reason: bool
    role: Role = Role.STATEMENT


def clauses_of(sentence: Sentence, cues: Cues) -> list[Clause]:
    own, cuts = sentence.own, _cuts(sentence.own, cues)
    if not cuts and is_question(sentence) and not cues.rule(START + own):
        return [Clause(0, len(own), START + own, [], False, False, Role.QUESTION)]
    spans = zip([0, *cuts], [*cuts, len(own)], strict=True)
    clauses = [
        _clause(sentence, start, end, cues) for start, end in spans if own[start:end].strip()
    ]
    last = clauses[-1] if is_question(sentence) else None
    is_announced = False  # in "Never do this: restart the database" nothing is requested
    for clause in clauses:
        clause.role = _role(clause, sentence, clause is last, cues)
        if is_announced and not last and clause.role in (*ASKING, Role.CHAT):
            clause.role = Role.STATEMENT
        is_announced |= clause.cued.endswith(":") and is_rule(clause, cues)
    if last and not any(c.role in ASKING or cues.question(c.cued) for c in clauses):
        # Only the mark shows the question. "We ship on Friday, right?" asks about all of it.
        for clause in clauses if max(last.kinds, default=0) <= WordKind.VAGUE else [last]:
            if not (clause.start and cues.preference(clause.cued)):
                clause.role = Role.QUESTION
    return clauses


def is_question(sentence: Sentence) -> bool:
    return "?" in sentence.own[-3:]


def is_rule(clause: Clause, cues: Cues) -> bool:
    """Given as a command, or stated: "You must never…"."""
    is_stated = clause.role not in ASKING and cues.rule(clause.cued)
    return clause.role is Role.RULE or bool(is_stated)


def is_standing(clause: Clause, sentence: Sentence, cues: Cues) -> bool:
    """Whether a command, or what is next to it, says that it is meant to last."""
    start = sentence.own.rfind(" ", 0, max(clause.start - NEAR_CHARS, 0)) + 1
    end = sentence.own.find(" ", clause.end + NEAR_CHARS)
    return bool(cues.standing(START + sentence.own[start : end if end > 0 else None]))


def _cuts(own: str, cues: Cues) -> list[int]:
    cuts, spaced = [found.end() for found in _BREAK.finditer(own)], " " + own
    if not cues.any_break(spaced):
        return cuts
    for find, is_after in ((cues.break_before, False), (cues.break_after, True)):
        done = 0
        while found := find(spaced[done:]):
            cuts.append(max(done + (found.end() if is_after else found.start()) - 1, 0))
            done += found.end()
    return sorted(set(cuts))


def _clause(sentence: Sentence, start: int, end: int, cues: Cues) -> Clause:
    own, is_reason = sentence.own, False
    is_linked, is_first = own.endswith(";", 0, start - 1) if start else False, not start
    while True:
        start = end - len(own[start:end].lstrip(_GAP))
        cued = START + own[start:end].rstrip()
        if not cues.any_lead_in(cued):
            break
        if found := cues.link(cued):
            is_linked = True
        elif found := cues.reason(cued):
            if is_first and not cues.subject(START + cued[found.end() :].lstrip()):
                break  # "Since Monday, ..."
            is_reason = True
        elif not (found := cues.opener(cued) or cues.remember(cued)):
            break
        start += found.end() - len(START)
        start += 2 * own.startswith(" - ", start)
    kinds = kinds_of(sentence.text[start:end], cues.language)
    return Clause(start, end, cued, kinds, is_linked, is_reason)


def _role(clause: Clause, sentence: Sentence, ends_question: bool, cues: Cues) -> Role:
    if not clause.kinds:
        return Role.CHAT
    if cues.any_role(clause.cued) and (role := _cued_role(clause, sentence, ends_question, cues)):
        return role
    is_chat = max(clause.kinds) <= WordKind.VAGUE and not cues.change(clause.cued)
    return Role.CHAT if is_chat else Role.STATEMENT


def _cued_role(clause: Clause, sentence: Sentence, ends_question: bool, cues: Cues) -> Role | None:
    if cues.joke(clause.cued):
        return Role.CHAT
    if polite := cues.polite(clause.cued):
        clause.cued = START + clause.cued[polite.end() :].lstrip(" ,")
    cued, is_first = clause.cued, clause.start == 0
    may_ask = not (cues.language.is_spaced and sentence.text.endswith((".", "!")))
    # In "Ann, who leads it, ..." the clause only looks like a question.
    if (
        may_ask
        and cues.question(cued)
        and (is_first or ends_question or not cues.refers_back(cued))
    ):
        is_polite_rule = opens(cues.rule(cued)) and cues.listener(cued)
        return Role.RULE if is_polite_rule else Role.QUESTION
    if cues.qualifier(cued):
        return Role.QUALIFIER
    if cues.one_off(cued):
        return Role.REQUEST
    if _shares_subject(clause, sentence, cues):
        return Role.STATEMENT
    if cues.musing(cued) and not cues.preference(cued):
        return Role.MUSING if _DIGIT.search(cued) else Role.QUESTION
    rule = cues.rule(cued)
    if opens(rule):
        return Role.RULE
    is_request = cues.request(cued)
    ends_in_request = is_request and not opens(is_request) and cues.language.is_spaced
    if ends_in_request and (cues.trait(cued) or cues.preference(cued)):
        return Role.STATEMENT  # "I'm vegan so no cheese please"
    if polite or is_request or _is_command(clause, sentence, cues):
        if opens(cues.change(cued)) or opens(cues.decision(cued)):
            return Role.STATEMENT
        is_lasting = (rule and is_request) or is_standing(clause, sentence, cues)
        return Role.RULE if is_lasting else Role.REQUEST
    return rule and Role.STATEMENT


def _shares_subject(clause: Clause, sentence: Sentence, cues: Cues) -> bool:
    """In "I cook a lot and prefer gas" the second verb only looks like a command."""
    if not (clause.is_linked and cues.shared_verb(clause.cued)):
        return False
    return bool(cues.speaker(START + sentence.own[: clause.start]))


def _is_command(clause: Clause, sentence: Sentence, cues: Cues) -> bool:
    """Later in a sentence a bare verb is more often an item of a list, so it needs an object."""
    if not cues.command(clause.cued):
        return False
    is_early = sentence.own.count(" ", 0, clause.start) < 4
    return bool(cues.object(clause.cued)) or (is_early and not cues.verb(clause.cued))
