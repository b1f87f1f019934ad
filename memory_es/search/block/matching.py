"""Which passages of each source are appraised, and on what terms."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice, takewhile

from msgspec import Struct

from memory_es.search.block.candidates import DocumentSource, Precedence, Quotable
from memory_es.search.block.question import Question
from memory_es.search.block.tables import PassageTable

SHORT_ANSWER_CHARS = 300
CHARS_PER_MATCH, UNDER_A_HEADING = 100, 12  # how many passages of a document are looked at

# Added to the share of the best passage's terms that a passage holds:
OF_ITS_TEXT, OF_PERIOD, OF_HEADINGS = 0.8, 0.6, 0.6
OF_AN_ATOM = 0.6  # the share of the first for an atom, whose score knows no neighbouring turns

# Factors:
BY_A_RUN = 0.8
LONG_ANSWER, WANTED_ANSWER = 0.25, 1.2  # most of a long answer is general advice
NEXT_UNDER_HEADING = 0.8  # so that one word of a title does not bring in a whole scene


class Offer(Struct, gc=False):
    """All passages of a quotable source, or one of a document."""

    source: Quotable | DocumentSource
    table: PassageTable
    base: float  # what each passage gains
    weight: float = 1  # its factor
    is_second_hand: bool = False
    is_quote: bool = True
    least: int = 0  # of the question's terms that a passage must hold
    first: int = 0  # among the source's passages
    claim: Precedence = Precedence.NONE
    borrowed: frozenset[str] = frozenset()  # the question's terms in its headings or predecessors
    share: float = 1  # with which those count


def offers_of(
    sources: Iterable[Quotable | DocumentSource], question: Question, room: int
) -> list[Offer]:
    offers: list[Offer] = []
    for source in sources:
        base = OF_ITS_TEXT * source.relevance
        if isinstance(source, DocumentSource):
            offers += _of_document(source, question.terms, room, base)
            continue
        base *= OF_AN_ATOM if source.layer == "atoms" else 1
        offer = Offer(source, source.table, base + OF_PERIOD * source.is_in_period)
        offer.claim = source.claim
        if source.earlier_terms:
            offer.borrowed = question.terms.intersection(source.earlier_terms)
        if source.quote.by_assistant and question.is_about_assistant:
            offer.weight = WANTED_ANSWER
        elif source.quote.by_assistant:
            shortness = math.sqrt(SHORT_ANSWER_CHARS / len(source.text))
            offer.weight, offer.is_second_hand = max(LONG_ANSWER, min(1, shortness)), True
            if len(source.text) > 2 * SHORT_ANSWER_CHARS:
                offer.least = min(2, question.words)
        offers.append(offer)
    return offers


def _of_document(
    source: DocumentSource, wanted: frozenset[str], room: int, base: float
) -> Iterator[Offer]:
    """A line gains from its headings. Only one that matches by itself gains from its document."""
    passages, in_subject, share = source.passages, wanted & source.outline.subject, OF_HEADINGS
    above: dict[tuple[int, ...], frozenset[str]] = {}  # the same for all lines of a section
    for number in _passages_to_read(source, wanted, room):
        if (passage := passages[number]).is_heading:
            continue
        if (needs := passage.needs) not in above:
            above[needs] = in_subject.union(*(wanted & {*passages[n].terms} for n in needs))
        is_match = not wanted.isdisjoint(passage.terms)
        inherited = above[needs].difference(passage.terms) if is_match else above[needs]
        is_typed = source.first_line(passage).by_person
        claim = Precedence.TYPED if is_typed and source.layer == "persona" else source.claim
        if is_match or inherited or claim:
            offer = Offer(source, source.outline.offered[number], base if is_match else 0)
            offer.is_quote, offer.first, offer.claim = False, number, claim
            offer.borrowed, offer.share = inherited, OF_HEADINGS if is_match else share
            if not is_typed and claim != Precedence.FILLER:
                offer.is_second_hand, offer.weight = True, BY_A_RUN
            share *= NEXT_UNDER_HEADING if inherited and not is_match else 1
            yield offer


def _passages_to_read(source: DocumentSource, wanted: frozenset[str], room: int) -> list[int]:
    """Those with the rarest terms, and those that open the document or a section that matches.

    Their number follows the budget, however long the document is.
    """
    passages, postings, offered = source.passages, source.outline.postings, source.outline.offered
    most = room // CHARS_PER_MATCH + UNDER_A_HEADING
    counts = Counter[int]()
    for term in sorted(wanted & postings.keys(), key=lambda t: (len(postings[t]), t)):
        if len(counts) < most or len(postings[term]) <= 10 * most:
            counts.update(postings[term][: 10 * most])
    numbers = {number for number, _ in counts.most_common(most)}
    for number in sorted(n for n in numbers if passages[n].is_heading)[:UNDER_A_HEADING]:
        numbers.update(n for n in range(number, number + UNDER_A_HEADING) if n in offered)
    if source.claim:
        chars = accumulate(passages[n].chars * (passages[n].chars < room) for n in offered)
        numbers.update(islice(offered, 1 + len(list(takewhile(room.__gt__, chars)))))
    elif not wanted.isdisjoint(source.outline.subject):
        numbers.update(islice(offered, UNDER_A_HEADING))
    return sorted(numbers)
