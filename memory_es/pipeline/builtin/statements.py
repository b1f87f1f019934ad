"""L1: which claims of a message are worth remembering, and as what.

Every claim that says something is kept. Cues only decide its type and its priority.
"""

import heapq
import re
from collections.abc import Sequence
from datetime import tzinfo
from typing import NamedTuple

from memory_es.domain.atoms import ABSOLUTE
from memory_es.domain.forgetting import asks_to_forget, without_requests
from memory_es.domain.languages import Language
from memory_es.domain.messages import Message
from memory_es.pipeline.builtin import prose, replies
from memory_es.pipeline.builtin.analysis import (
    DECISION_PRIORITY,
    MINOR_PRIORITY,
    TRAIT_PRIORITY,
    VITAL_PRIORITY,
)
from memory_es.pipeline.builtin.changes.forgotten import lifts_a_rule
from memory_es.pipeline.builtin.changes.reading import read
from memory_es.pipeline.builtin.claims import Claim, claims_in
from memory_es.pipeline.builtin.clauses import Role
from memory_es.pipeline.builtin.dates import with_dates
from memory_es.pipeline.builtin.lexicon import WordKind, language_of
from memory_es.pipeline.extractor import Fact
from memory_es.pipeline.throttle import Throttle

MAX_FACTS = 24  # of one message

# Scores are counted in informative words.
MIN_SCORE = 2.0
FULL_SCORE = 3.0  # a claim below it gets MINOR_PRIORITY, and is dropped from among small talk

_WORK_TYPES = {"rule": "work_method", "plan": "work_task"}
_CHAT_TYPES = {"rule": "instruction"} | dict.fromkeys(
    ["preference", "trait", "fact", "change"], "persona"
)
_PRIORITIES = {
    "rule": 85,
    "decision": DECISION_PRIORITY,
    "preference": VITAL_PRIORITY,
    "trait": TRAIT_PRIORITY,
    "change": 60,
    "plan": 60,
    "event": 60,
    "fact": 55,
}
_ARTIFACT = re.compile(r"https?://|\w\.(?:md|pdf|docx?|xlsx?|pptx?|csv|ya?ml|json|sql|py|ts)\b")
_INTRODUCTION = re.compile(r"I(?:['’]m| am) [A-Z][a-z]++(?: [A-Z][a-z]++)?(?:[,.!]|$)")
_NAME = re.compile(r" (?<=[a-z] )(?!I\b)[A-Z]")


class Statement(NamedTuple):
    text: str
    language: Language
    category: str  # a key of _PRIORITIES
    score: float
    priority: int
    context: tuple[str, ...] = ()  # the earlier messages that it draws on


async def facts_in(
    message: Message,
    before: Sequence[Message],
    zone: tzinfo,
    is_code_mode: bool,
    throttle: Throttle,
) -> list[Fact]:
    """The facts in a user's message. `before` has those just before it in its session."""
    speaker, text = prose.spoken_part(message.content)
    statements = []
    for claim in await claims_in(text, throttle):
        if max(claim.kinds) <= WordKind.VAGUE and claim.role is Role.CHAT:
            continue
        statement = _judged(claim)
        if statement.category == "change" and (matter := replies.matter_of(claim, before)):
            statement = statement._replace(
                text=f"{claim.text} ({matter.text})",
                score=FULL_SCORE,
                priority=_PRIORITIES["change"],
                context=(matter.message,),
            )
        statements.append(statement)
        # A request to forget is deleted, which must not lose the news that came with it.
        if asks_to_forget(claim.text) and lifts_a_rule(read(rest := without_requests(claim.text))):
            statements.append(
                Statement(rest, statement.language, "change", FULL_SCORE, _PRIORITIES["change"])
            )
    statements = _selected(statements, is_chatty="!" in text)
    if proposal := replies.accepted_proposal(text, before):
        decision, language, context = proposal.text, language_of(proposal.text), [proposal.message]
        if matter := replies.asked_about(proposal, before):
            decision, context = f"{decision} ({matter.text})", [matter.message, *context]
        accepted = Statement(decision, language, "decision", 0, DECISION_PRIORITY, tuple(context))
        others = [s for s in statements if s.score > FULL_SCORE]  # not the "yes, let's do that"
        statements = [accepted, *others]
    return [
        Fact(
            with_dates(statement.text, statement.language, message.said_locally(zone).date()),
            _type(statement, is_code_mode),
            statement.priority,
            (*statement.context, message.id),
            speaker,
        )
        for statement in statements
    ]


def _selected(statements: list[Statement], is_chatty: bool) -> list[Statement]:
    best = max((statement.score for statement in statements), default=0)
    needed = max(MIN_SCORE, min(FULL_SCORE, best)) if is_chatty else MIN_SCORE
    kept = [statement for statement in statements if statement.score >= needed]
    if len(kept) > MAX_FACTS:
        best_at = heapq.nlargest(MAX_FACTS, range(len(kept)), key=lambda at: _weight(kept[at]))
        kept = [kept[at] for at in sorted(best_at)]
    return kept


def _judged(claim: Claim) -> Statement:
    cues, cued, kinds = claim.cues, claim.cued, claim.kinds
    has_name = bool(_NAME.search(claim.text))
    informative = sum([kind >= WordKind.TIME for kind in kinds])
    score = informative + has_name - kinds.count(WordKind.CHEER) / 2
    category = _category(claim)
    if category in ("rule", "change") or claim.is_stressed or claim.role is Role.QUALIFIER:
        score += 2 if informative or (claim.role is Role.RULE and len(kinds) > 2) else 0
    elif score > 0:
        score += 1.5 * (category in ("decision", "preference", "trait"))
        if cues.speaker(cued):
            score += 1 + (category == "event") / 2 - bool(cues.listener(cued))
        elif cues.listener(cued):
            score -= 2  # a remark on the listener
        elif cues.refers_back(cued):
            score -= 1
        elif _is_terse(claim):
            score += 1
    return Statement(
        claim.text, cues.language, category, score, _priority(claim, category, score, has_name)
    )


def _category(claim: Claim) -> str:
    cues, cued = claim.cues, claim.cued
    is_praise = claim.kinds[-1] is WordKind.CHEER  # "The view must be stunning"
    if claim.role is Role.RULE or (not is_praise and cues.rule(cued)):
        return "rule"
    if cues.decision(cued):
        return "decision"
    if cues.preference(cued):
        return "preference"
    if cues.trait(cued) or _INTRODUCTION.match(claim.text):
        return "trait"
    if cues.change(cued):
        return "change"
    occasion = "plan" if cues.plan(cued) else "event" if cues.event(cued) else None
    return occasion if occasion and not cues.habit(cued) else "fact"


def _priority(claim: Claim, category: str, score: float, has_name: bool) -> int:
    cues, cued = claim.cues, claim.cued
    if category == "rule" and cues.emphatic(cued):
        return ABSOLUTE
    # "Remember, you can do it" only cheers somebody on.
    if claim.is_stressed and (category == "rule" or not cues.listener(cued) or cues.speaker(cued)):
        return 90
    if category == "rule":
        return _PRIORITIES[category]
    if score < FULL_SCORE or claim.role is Role.MUSING:
        return MINOR_PRIORITY
    if not has_name and _needs_context(claim, category):
        return MINOR_PRIORITY
    if category == "preference" or (category == "trait" and cues.vital(cued)):
        return VITAL_PRIORITY
    return _PRIORITIES[category] + min(int(2 * (score - FULL_SCORE)), 9)


def _needs_context(claim: Claim, category: str) -> bool:
    """Whether it says too little to be understood away from its conversation."""
    kinds = claim.kinds
    if category in ("decision", "change"):
        return False
    if category in ("preference", "trait"):  # "I'm a big fan of it, that's for sure"
        return WordKind.CONTENT not in kinds and len(kinds) > 6
    specific = kinds.count(WordKind.CONTENT) + kinds.count(WordKind.NUMBER)
    needed = 4 if claim.cues.refers_back(claim.cued) else 1 if category == "plan" else 1.5
    return specific + kinds.count(WordKind.TIME) / 2 < needed


def _is_terse(claim: Claim) -> bool:
    """Whether it is a bare statement about something, as is usual at work."""
    kinds = claim.kinds
    if WordKind.CHEER in kinds or claim.text.endswith("!"):
        return False
    return len(kinds) > 2 and max(kinds[:2]) >= WordKind.PLAIN and kinds.count(WordKind.VAGUE) < 2


def _weight(statement: Statement) -> int:
    return 101 if statement.priority == ABSOLUTE else statement.priority


def _type(statement: Statement, is_code_mode: bool) -> str:
    if not is_code_mode:
        return _CHAT_TYPES.get(statement.category, "episodic")
    other = "work_artifact" if _ARTIFACT.search(statement.text) else "work_fact"
    return _WORK_TYPES.get(statement.category, other)
