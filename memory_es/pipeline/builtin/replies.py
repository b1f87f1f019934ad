"""What a reply means, given the messages before it: "yes, do that", or "make that 3 pm"."""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from memory_es.domain.languages import START, fold
from memory_es.domain.messages import Message
from memory_es.pipeline.builtin import lists, prose
from memory_es.pipeline.builtin.analysis import mentions
from memory_es.pipeline.builtin.claims import Claim
from memory_es.pipeline.builtin.cues import Cues, cues_of, opens
from memory_es.pipeline.builtin.lexicon import WordKind, kinds_of, language_of
from memory_es.pipeline.builtin.prose import Sentence

MAX_ANSWER_CHARS = 160
MAX_PROPOSAL_CHARS = 1200  # a longer message holds too much for one "yes" to pick out a decision
MAX_ADVICE_CHARS = 300
MAX_MATTER_WORDS = 4

# An item of a list, on a line of its own or within a sentence.
_OPTION = re.compile(
    r"(?:^\W{0,4}(?:[Oo]ption )?([A-Ea-e1-5])[.):]"
    r"|(?:,? or|[,;])? (?:\(?([A-Ea-e1-5])\)|[Oo]ption ([A-E1-5]):))"
    r"[* ]{1,4}",
    re.MULTILINE,
)
_CHOICE = re.compile(
    r"(?:with|option|number|take|pick|do|#|\^) ?\(?([a-e1-5])"
    r"\W{0,3}(?:$|please|it is|then|sounds|works|for me)"
    r"|\bthe (first|second|third) (?:one|option)\b"
)
_ORDINALS = {"first": "a1", "second": "b2", "third": "c3"}


class Context(NamedTuple):
    text: str
    message: str  # the id of its source


def accepted_proposal(answer: str, before: Sequence[Message]) -> Context | None:
    """What the assistant has just proposed, if this answer agrees to it without reservation."""
    if not before or before[-1].role != "assistant" or not 0 < len(answer) <= MAX_ANSWER_CHARS:
        return None
    offer, cued = before[-1], START + fold(answer).strip()
    if "?" in cued:
        return None
    text = _chosen_option(cued, offer.content)
    if not text and len(offer.content) > MAX_PROPOSAL_CHARS:
        return None
    # A word or two say little about their language, so they are read in that of the offer.
    cues = cues_of(language_of(offer.content[:200]))
    if not (text or _agrees(cued, cues)) or cues.decline(cued) or cues.joke(cued):
        return None
    text = text or _proposal(offer.content, cues)
    if not text and cues.adopt(cued):
        text = _advice(offer.content, cues)
    return Context(text, offer.id) if text else None


def asked_about(proposal: Context, before: Sequence[Message]) -> Context | None:
    """The matter of the user's question, if the proposal that answers it does not name it."""
    if len(before) < 2 or before[-2].role != "user" or len(before[-2].content) > MAX_ANSWER_CHARS:
        return None
    own = {mention.word.stem for mention in mentions(proposal.text)}
    found = mentions(prose.spoken_part(before[-2].content)[1])
    nouns = [m for m in found if m.is_noun and m.word.kind is WordKind.CONTENT][:MAX_MATTER_WORDS]
    if not nouns or nouns[0].word.stem in own:
        return None
    return Context(" ".join(m.written for m in nouns if m.word.stem not in own), before[-2].id)


def matter_of(change: Claim, before: Sequence[Message]) -> Context | None:
    """What a change is about, if it names nothing itself: the first nouns of the last message."""
    if change.kinds.count(WordKind.CONTENT) > (len(change.kinds) <= MAX_MATTER_WORDS):
        return None
    earlier = next((message for message in reversed(before) if message.role == "user"), None)
    opening = change.cues.change(change.cued)
    if earlier is None or opening is None or opening.start() > 1:
        return None
    said = lists.paragraphs(prose.spoken_part(earlier.content)[1][: prose.MAX_SENTENCE_CHARS])
    if not (sentences := list(itertools.chain.from_iterable(said))):
        return None
    # Its value comes after its verb, and is what no longer holds.
    text, own = sentences[-1]
    verb = change.cues.verb(START + own)
    subject = text[: max(verb.start() - len(START), 0)] if verb else ""
    found = mentions(subject) or mentions(text)[:1]
    words = [mention.written for mention in found[:MAX_MATTER_WORDS]]
    return Context(" ".join(words), earlier.id) if words else None


def _agrees(cued: str, cues: Cues) -> bool:
    """A "yes" that goes on to other things may be no more than a way to begin."""
    if not (found := cues.adopt(cued) or cues.accept(cued)):
        return False
    rest = cued[found.end() :]
    is_all = sum(kind >= WordKind.TIME for kind in kinds_of(rest, cues.language)) <= 2
    return is_all or not opens(found) or bool(cues.accept(rest))


def _chosen_option(cued: str, offer: str) -> str:
    """The item of a list that "let's go with b" picks."""
    if not (choice := _CHOICE.search(cued)):
        return ""
    labels, marks = choice[1] or _ORDINALS[choice[2]], list(_OPTION.finditer(offer))
    items = [
        offer[mark.end() : following and following.start()].partition("\n")[0]
        for mark, following in zip(marks, [*marks[1:], None], strict=False)
        if mark[mark.lastindex or 0].lower() in labels
    ]
    is_clear = len(items) == 1 and 8 <= len(items[0]) <= MAX_ADVICE_CHARS
    return items[0].replace("**", "").strip() if is_clear else ""


def _proposal(offer: str, cues: Cues) -> str:
    """The one sentence that proposes something. With several, the answer could mean any."""
    sentences = [s for s in itertools.chain(*lists.paragraphs(offer)) if _is_specific(s, cues)]
    led = [(s, lead) for s in sentences if (lead := cues.proposal_lead(START + s.own))]
    if len(led) == 1:
        sentence, lead = led[0]
        text = sentence.text[lead.end() - len(START) :].strip(" ,:，?？؟")
        return text[0].upper() + text[1:] if text.partition(" ")[0].islower() else text
    others = [s for s in sentences if _proposes(START + s.own, cues)]
    stated = [s for s in others if "?" not in s.own] or others
    return stated[0].text if len(stated) == 1 and not led else ""


def _advice(offer: str, cues: Cues) -> str:
    """A short answer is a proposal, however it is worded, once the user means to follow it."""
    sentences = list(itertools.chain(*lists.paragraphs(offer)))
    stated = [s for s in sentences if "?" not in s.own and _is_specific(s, cues)]
    is_task = any(cues.offer(START + s.own) and _is_specific(s, cues) for s in sentences)
    text = " ".join(sentence.text for sentence in stated)
    return text if len(stated) <= 2 and len(text) <= MAX_ADVICE_CHARS and not is_task else ""


def _proposes(cued: str, cues: Cues) -> bool:
    is_lasting_offer = cues.offer(cued) and (cues.standing(cued) or cues.habit(cued))
    return bool(is_lasting_offer or cues.proposal(cued))


def _is_specific(sentence: Sentence, cues: Cues) -> bool:
    """Not "Shall I go ahead?", nor a choice between two things."""
    kinds = kinds_of(sentence.text, cues.language)
    is_choice = "?" in sentence.own and cues.alternative(START + sentence.own)
    return not is_choice and sum(kind >= WordKind.TIME for kind in kinds) >= 3
