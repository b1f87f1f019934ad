"""The claims in a message: what is left of its sentences without questions, requests and chat.

A claim is in the user's own words, says one thing, and can be read by itself. So a sentence is
split where a second subject begins, and a clause or sentence that refers back stays with its claim.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from memory_es.domain.amendments import amends
from memory_es.domain.languages import START
from memory_es.pipeline.builtin import lists, prose
from memory_es.pipeline.builtin.clauses import (
    ASKING,
    Clause,
    Role,
    clauses_of,
    is_standing,
)
from memory_es.pipeline.builtin.cues import Cues, cues_of, opens
from memory_es.pipeline.builtin.lexicon import WordKind, kinds_of, language_of
from memory_es.pipeline.builtin.prose import Sentence
from memory_es.pipeline.throttle import Throttle

MAX_JOINED_CHARS = 300
MAX_FRAGMENT_WORDS = 3
MAX_TRAILER_CHARS = 20

_EDGES = " ,;:-–—，、：،?？؟"
_FIRST_WORD = re.compile(r"\w++")
_NAME_ALONE = re.compile(r"[A-Z][a-z]++\W*+")
_QUOTATION = re.compile(r"""["“«„「]x{15,}+\.?["“”»」]\W*+""")


@dataclass(slots=True)
class Claim:
    text: str
    cued: str
    kinds: list[WordKind]
    cues: Cues
    role: Role
    is_stressed: bool = False  # by "remember that"


async def claims_in(text: str, throttle: Throttle) -> list[Claim]:
    claims: list[Claim] = []
    cues, has_asked = cues_of(language_of(text)), False
    for paragraph in lists.paragraphs(text):
        is_open = False  # the sentence before ended with a claim
        for sentence in paragraph:
            await throttle()
            if len(sentence.text) < len(text) and not text.isascii():
                cues = cues_of(language_of(sentence.text))
            cued = START + sentence.own
            if joke := cues.joke(cued):
                if is_open and (opens(joke) or joke.start() < len(START) + 5):
                    claims.pop()
                is_open = False
                if not opens(joke):
                    continue
            if "xxx" in cued and _QUOTATION.fullmatch(sentence.own):
                continue
            clauses = clauses_of(sentence, cues)
            roles = [clause.role for clause in clauses]
            asks = Role.QUESTION in roles or Role.REQUEST in roles
            if (asks or ":" in cued) and (material := _material_from(clauses, cues)):
                if cues.material_above(material.cued) and ":" not in cued:
                    return []
                if ":" in cued or "\n" in text:
                    before = clauses[: clauses.index(material)]
                    return claims + list(_claims(sentence, before, cues, has_asked))
            if is_open and _amends(claims[-1], sentence, roles):
                kinds = [kind for clause in clauses for kind in clause.kinds]
                _join(claims[-1], Claim(sentence.text, cued, kinds, cues, Role.QUALIFIER))
                continue
            found = list(_claims(sentence, clauses, cues, has_asked))
            if has_asked and not is_open and found and _is_about_request(found[0]):
                del found[0]
            is_kept = bool(found)
            if is_open and found and _continues(claims[-1], found[0]):
                _join(claims[-1], found.pop(0))
            claims += found
            is_open = is_kept and not asks
            has_asked |= Role.REQUEST in roles
    return claims


def _material_from(clauses: list[Clause], cues: Cues) -> Clause | None:
    """The clause after which the message is somebody else's text, such as one to translate."""
    introducing = (c for c in clauses if c.role in ASKING or c.cued.endswith(":"))
    return next((clause for clause in introducing if cues.material(clause.cued)), None)


def _claims(
    sentence: Sentence, clauses: list[Clause], cues: Cues, has_asked: bool
) -> Iterator[Claim]:
    for subject, group in _groups(sentence, clauses, cues, has_asked):
        while group and _is_afterthought(group[-1], cues):
            group.pop()
        if not group:
            continue
        start, end = group[0].start, group[-1].end
        cued = " ".join([group[0].cued, sentence.own[group[0].end : end].strip()]).rstrip()
        if trailer := cues.trailer(last := group[-1].cued[-MAX_TRAILER_CHARS:]):
            end = len(sentence.own[:end].rstrip()) - len(last) + trailer.start()
        roles = [clause.role for clause in group]
        yield Claim(
            subject + sentence.text[start:end].strip(_EDGES),
            START + subject.lower() + cued[len(START) :],
            [kind for clause in group for kind in clause.kinds],
            cues,
            Role.RULE if Role.RULE in roles else group[0].role,
            is_stressed=start > 0 and bool(cues.remember(START + sentence.own)),
        )


def _groups(
    sentence: Sentence, clauses: list[Clause], cues: Cues, has_asked: bool
) -> list[tuple[str, list[Clause]]]:
    """The clauses of each claim, and the subject that it shares with the claim before, if any."""
    groups: list[tuple[str, list[Clause]]] = []
    current: list[Clause] = []
    asked: Clause | None = None
    for clause in clauses:
        if cues.unreal(clause.cued):
            break
        if clause.role is Role.RULE and (asked or has_asked):
            # In "Write a poem. Don't rhyme." the second command is part of the first.
            is_lasting = is_standing(clause, sentence, cues) and not (
                asked and cues.one_off(asked.cued)
            )
            clause.role = Role.RULE if is_lasting else Role.REQUEST
        if clause.role is Role.REQUEST and _is_condition(current, cues):
            clause.role = Role.RULE if cues.standing(current[0].cued) else Role.REQUEST
        if asked and not current and (named := _antecedent(sentence, asked, clause, cues)):
            groups.append(("", current := [named, clause]))
        elif clause.role in ASKING:
            if current and _is_condition(current, cues):
                groups.pop()
            current, asked = [], clause
        elif not current and asked and _explains(asked, clause, cues):
            current = clauses[clauses.index(asked) : clauses.index(clause) + 1]
            groups.append(("", current))
        elif not current:
            if _begins_claim(clause, asked, sentence, clauses, cues):
                groups.append(("", current := [clause]))
        elif (subject := _new_subject(sentence, current, clause, cues)) is None:
            current.append(clause)
        else:
            groups.append((subject, current := [clause]))
    return groups


def _antecedent(sentence: Sentence, asked: Clause, clause: Clause, cues: Cues) -> Clause | None:
    """What a relative clause tells of, as in "What would suit my son Leo, who is 7?"."""
    if asked.end < clause.start - 1 or not cues.relative(clause.cued):
        return None
    if not (found := cues.possession(" " + sentence.own[asked.start : asked.end])):
        return None
    start, end = asked.start + found.start(), asked.end
    kinds = kinds_of(sentence.text[start:end], cues.language)
    return Clause(start, end, START + sentence.own[start:end], kinds, False, False)


def _explains(asked: Clause, clause: Clause, cues: Cues) -> bool:
    """Whether a lasting fact needs the request to be understood: "..., it's all I drink now"."""
    cued = clause.cued
    if asked.role is not Role.REQUEST or not (cues.refers_back(cued) and cues.speaker(cued)):
        return False
    return bool(cues.habit(cued) or cues.change(cued))


def _is_about_request(claim: Claim) -> bool:
    return bool(claim.cues.refers_back(claim.cued)) and not claim.cues.speaker(claim.cued)


def _begins_claim(
    clause: Clause, asked: Clause | None, sentence: Sentence, clauses: list[Clause], cues: Cues
) -> bool:
    if asked is None:
        if clause.role is Role.CHAT:  # "I think, ..." goes, but "If you can, ..." governs the rest
            is_bare = len(clauses) == 1 and WordKind.CHEER not in clause.kinds
            return is_bare or bool(cues.condition(clause.cued))
        return not (clause.start and _NAME_ALONE.fullmatch(sentence.text, clause.start, clause.end))
    if clause.role in (Role.RULE, Role.QUALIFIER):
        return True
    if asked.cued.endswith(":") or cues.refers_back(clause.cued) or cues.condition(clause.cued):
        return False
    if _has_subject(clause, cues) or (clause.is_reason and cues.event(clause.cued)):
        return True
    return (clause.is_reason or asked.role is Role.REQUEST) and bool(cues.verb(clause.cued))


def _new_subject(
    sentence: Sentence, current: list[Clause], clause: Clause, cues: Cues
) -> str | None:
    """None if the clause goes on with the current claim. Else "", or the subject to repeat."""
    cued, first = clause.cued, current[0]
    if clause.role is Role.MUSING:
        return ""
    if clause.role in (Role.CHAT, Role.QUALIFIER) or clause.is_reason:
        return None
    is_own = clause.is_linked and cues.subject(cued) and not _is_condition(current, cues)
    if is_own and (cues.preference(cued) or cues.preference(first.cued)):
        # A preference goes into every block, so it takes along only what bears on it.
        return None if cues.pronoun(cued) or cues.change(cued) else ""
    subject = ""
    if clause.is_linked and cues.shared_verb(cued):
        word = _FIRST_WORD.match(sentence.text, first.start)
        if not (word and cues.shared_subject(START + word[0].lower())):
            return None
        if cues.other_subject(START + sentence.own[first.start : clause.start]):
            return None
        subject = word[0] + " "
    elif WordKind.CONTENT not in clause.kinds or not (
        _has_subject(clause, cues)
        or (clause.is_linked and (clause.role is Role.RULE or cues.verb(cued)))
    ):
        return None
    if cues.refers_back(cued) or cues.pronoun(cued) or _is_condition(current, cues):
        return None
    is_whole = any(
        c.role is not Role.CHAT
        and (c.role is Role.RULE or _has_subject(c, cues) or cues.verb(c.cued))
        for c in current
    )
    # "I left Acme and I'm at Initech now" is one piece of news.
    is_apart = is_whole and not any(cues.change(c.cued) for c in (*current, clause))
    return subject if is_apart else None


def _has_subject(clause: Clause, cues: Cues) -> bool:
    """Whether the clause starts to say something about its speaker."""
    if cues.subject(cued := clause.cued):
        return True
    speaker = cues.speaker(cued)
    is_first = speaker is not None and speaker.start() <= len(START)
    return is_first and bool(cues.verb(cued) or cues.trait(cued) or cues.preference(cued))


def _is_condition(group: list[Clause], cues: Cues) -> bool:
    return len(group) == 1 and bool(cues.condition(group[0].cued))


def _is_afterthought(clause: Clause, cues: Cues) -> bool:
    if cues.aside(clause.cued):
        return clause.cued.endswith(":") or max(clause.kinds, default=0) <= WordKind.VAGUE
    return clause.role is Role.CHAT and (not clause.kinds or WordKind.CHEER in clause.kinds)


def _amends(claim: Claim, sentence: Sentence, roles: list[Role]) -> bool:
    """Whether a sentence is the claim's exception or correction. Only a rule's may be a command."""
    if claim.role is Role.CHAT or len(claim.text) + len(sentence.text) > prose.MAX_SENTENCE_CHARS:
        return False
    commands = Role.REQUEST in roles or Role.RULE in roles
    fits = Role.QUESTION not in roles and (claim.role is Role.RULE or not commands)
    return fits and amends(sentence.text)


def _continues(claim: Claim, following: Claim) -> bool:
    """Whether a sentence needs the one before: "He starts in May." or "No floats. Ever." """
    if len(claim.text) + len(following.text) >= MAX_JOINED_CHARS or claim.role is Role.CHAT:
        return False
    cues, cued = following.cues, following.cued
    if following.role is Role.QUALIFIER:
        return True
    if WordKind.CHEER in following.kinds:
        return False
    if cues.refers_back(cued):
        return following.role is not Role.CHAT
    if cues.pronoun(cued) and cues.change(cued):  # "We replaced it with Valkey."
        return following.role is Role.STATEMENT
    if len(claim.kinds) <= MAX_FRAGMENT_WORDS and opens(cues.change(claim.cued)):  # "Scrap that."
        return True
    is_new_rule = following.role is Role.RULE and claim.role is not Role.RULE  # "Never use gas."
    is_short = cues.language.is_spaced and len(following.kinds) + is_new_rule <= MAX_FRAGMENT_WORDS
    return is_short and not (cues.speaker(cued) or cues.verb(cued) or cues.listener(cued))


def _join(claim: Claim, following: Claim) -> None:
    claim.text += ("" if claim.text.endswith(("。", "！", "；")) else " ") + following.text
    claim.cued += " " + following.cued[len(START) :]
    claim.kinds += following.kinds
    if following.role is Role.RULE:
        claim.role = Role.RULE
