"""What a query shows of the answer that it wants."""

from functools import cached_property

from memory_es.search.block import cues
from memory_es.search.query import ParsedQuery

SHORT_WORDS = 8


class Question:
    def __init__(self, query: ParsedQuery) -> None:
        self.query, text = query, query.text
        spaced = cues.spaced(text)
        self.is_about_assistant = bool(cues.ABOUT_ASSISTANT.search(spaced))
        ends_so = text.rstrip().endswith(cues.QUESTION_MARKS)
        self.is_question = ends_so or bool(cues.ASKS_FIRST.match(text))
        self.is_about_the_past = bool(
            cues.ABOUT_THE_PAST.search(spaced)
            or (self.is_question and cues.PAST_TENSE.search(spaced))
        )
        self.wants_a_figure = bool(cues.WANTS_A_FIGURE.search(spaced))
        # It wants a fact, and no advice.
        self.looks_up = self.wants_a_figure or bool(cues.LOOKS_UP.match(text))
        self.words = sum(not term.form_of for term in query.terms)
        self.is_short = self.words <= SHORT_WORDS
        self.is_personal = bool(
            self.is_short and self.is_question and cues.ABOUT_ASKER.search(text)
        )

    @cached_property
    def weights(self) -> dict[str, float]:
        """Read it after the searches, which add the stems of the languages that they meet."""
        return {term.text: term.weight for term in self.query.terms}

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(self.weights)
