"""Tokenising texts and queries into search terms.

Chinese, Japanese and Korean text is indexed by characters and their pairs, so that a word is found
anywhere, whether or not a dictionary knows it. Only a query is split into words.

Stored indexes hold these terms: after any change to what a text gives, raise `VERSION`.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache, partial
from itertools import chain, pairwise
from typing import NamedTuple

from msgspec import Struct

from memory_es.search.folding import compose
from memory_es.search.folding import normalize as normalize
from memory_es.search.languages import function_words, language_of_script, languages_of, stem
from memory_es.search.words import BASE_FORMS, STOP_WORDS

VERSION = 2  # of terms, tags and the format of segments
MAX_WORD_CHARS = 200
MAX_CACHED_CHARS, MAX_CACHED_WORDS = 40, 60_000  # about 12 MB
FORM_WEIGHT = 0.5

_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_UNSPACED = _HAN + "\u0e01-\u0e4e\u3041-\u30fa\u30fc\uac00-\ud7a3"  # and Thai, kana, Hangul
# Indic vowels are marks.
_LETTERS = rf"(?>(?:[^\W_{_UNSPACED}]++|[\u0900-\u0963\u0981-\u0dff]++)+)"
_EMOJI = "\u2600-\u27bf\u2b50\U0001f300-\U0001f3fa\U0001f400-\U0001faff"  # without skin tones
_WORD = re.compile(
    rf"[{_UNSPACED}]++|{_LETTERS}(?>(?:(?:[-./:@']|_++|::){_LETTERS})*)(?:\+\+|#)?|[{_EMOJI}]"
)
_IS_EMOJI = re.compile(f"[{_EMOJI}]").match
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]").match
_IS_CHINESE = re.compile(f"[{_HAN}]+").fullmatch
_BEFORE_CALLED = re.compile("(?=叫[什啥])")  # "is called what" is no part of the word before it
_CLITIC = re.compile(r"'(?:s|m|d|re|ve|ll)$", re.IGNORECASE)
_ELIDED = re.compile(
    r"\b(?:[bcdjlmnst]|\w*qu|un|(?:a|da|de|ne|su|co|que)ll|quest|sant)'(?=\w\w)", re.IGNORECASE
)
_SEPARATOR = re.compile(r"[-./:@_]+|(?<=\w\w)'(?=\w\w)")
_PUNCTUATION = "!\"$%&'()*,-./:;<=>?@[\\]^_`{|}~"
_CAMEL_CASE_BOUNDARY = re.compile(
    r"(?<=[a-z]{2})(?=[A-Z][a-z]|[A-Z]{2})|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})"
)
_NUMBERED = re.compile(r"([a-z]{3,})(\d[\d.]*)[a-z]{0,6}")  # such as iphone15 or python3.12
_COMPOUND = re.compile(r"([a-z]+)[-.']([a-z]{2,})")
_VERSION = re.compile(r"v(?=\d+\.\d)")
_CODE = re.compile(r"[^\W\d]\d|\d[^\W\d]{3}")  # such as E404, but not 3rd or 10am
# Words that only frame a question: "what kind of", "what did you recommend for".
_FRAME = re.compile(
    r" (?:(?:kind|sort|type)s?(?= of\b)"
    r"|did you (?:advise|propose|recommend|suggest)(?= \w++ \w))",
    re.IGNORECASE,
)


class Term(Struct, frozen=True):
    text: str
    weight: float = 1.0
    is_identifier: bool = False
    form_of: str = ""  # the term that this is another form of, and which it counts as

    @property
    def prefixes(self) -> list[str]:
        """A text with this term contains one of these. Stemming may change two letters."""
        first = self.text.rpartition(" ")[2].partition("_")[0]
        return [first[: max(1, len(first) - 2)], *_irregular_forms().get(first, ())]


class Analysis(NamedTuple):
    terms: list[str]
    stems: list[str]  # in `languages`, such as "german haus"
    languages: list[str]


class _Memo(dict[str, tuple[str, ...]]):
    """The terms of what stands between two spaces. Looking them up runs no Python."""

    def __init__(self, analyze: Callable[[str], tuple[str, ...]]) -> None:
        self._analyze = analyze

    def __missing__(self, chunk: str) -> tuple[str, ...]:
        terms = self._analyze(chunk)
        if len(chunk) < MAX_CACHED_CHARS:
            self[chunk] = terms
        return terms


class Analyzer:
    """Splits texts into terms. It caches words, so use `ANALYZER`, or a new one for one job."""

    def __init__(self) -> None:
        self._terms = _Memo(_chunk_terms)
        self._stems: dict[str, _Memo] = {}

    def terms(self, text: str) -> list[str]:
        terms, stems, _ = self.analyze(text)
        return terms + stems if stems else terms

    def analyze(self, text: str) -> Analysis:
        if len(self._terms) + sum(map(len, self._stems.values())) > MAX_CACHED_WORDS:
            self.forget()
        chunks, stems = text.split(), list[str]()
        terms = list(chain.from_iterable(map(self._terms.__getitem__, chunks)))
        for language in (languages := languages_of(text, chunks)):
            memo = self._stems.setdefault(language, _Memo(partial(_chunk_stems, language)))
            stems += chain.from_iterable(map(memo.__getitem__, chunks))
        return Analysis(terms, stems, languages)

    def forget(self) -> None:
        self._terms, self._stems = _Memo(_chunk_terms), {}


def forget_words() -> None:
    """Empty the caches of words, which must not outlast an erasure."""
    ANALYZER.forget()
    _query_chunk.cache_clear()


def query_terms(query: str, languages: Iterable[str] = ()) -> list[Term]:
    """`languages` are those of the texts to be searched: a short query does not show its own."""
    chunks = _FRAME.sub("", f" {query}").split()
    guessed = languages_of(query, chunks)
    stemmed = tuple(sorted({*languages, *guessed}))
    # Kim and Sam are function words somewhere, so it takes several in lower case to skip any.
    spoken = tuple(each for each in guessed if len(function_words(each).intersection(chunks)) > 1)
    found: dict[str, Term] = {}
    for skips_stop_words in (True, False):
        for chunk in dict.fromkeys(chunks):
            if skips_stop_words and chunk in STOP_WORDS:  # half of all words, so this saves time
                continue
            analyze = _query_chunk if len(chunk) < MAX_CACHED_CHARS else _query_chunk.__wrapped__
            is_name = spoken and chunk[0].isupper() and chunk is not chunks[0]
            for term in analyze(chunk, skips_stop_words, () if is_name else spoken, stemmed):
                if (known := found.setdefault(term.text, term)).weight < term.weight:
                    found[known.text] = term
        if found:
            break
    return list(found.values())


@lru_cache(maxsize=10_000)
def _query_chunk(
    chunk: str, skips_stop_words: bool, spoken: tuple[str, ...], stemmed: tuple[str, ...]
) -> tuple[Term, ...]:
    stop_words = _stop_words(spoken) if skips_stop_words else frozenset()
    terms = list[Term]()
    for word in _WORD.findall(compose(chunk)):
        if _IS_UNSPACED(word):
            terms += _query_unspaced(normalize(word), stop_words)
        else:
            terms += _query_word(_ELIDED.sub("", word[:MAX_WORD_CHARS]), stop_words, stemmed)
    return tuple(terms)


@lru_cache(maxsize=64)
def _stop_words(languages: tuple[str, ...]) -> frozenset[str]:
    return STOP_WORDS.union(*map(function_words, languages))


def _query_word(word: str, stop_words: frozenset[str], languages: Iterable[str]) -> list[Term]:
    if _CLITIC.sub("", word).casefold() in stop_words or (stop_words and _IS_EMOJI(word)):
        return []
    whole, *parts = _terms_of(word)
    forms = _other_forms(word)
    for language in languages:
        # A stemmer may cut a dictionary form shorter than its inflections, so try it uncut too.
        forms += _chunk_stems(language, word)
        forms.append(f"{language} {normalize(word).casefold()}")
    parts = [part for part in parts if part not in stop_words and part not in forms]
    is_joined = any(len(part) > 1 for part in parts if part.isalnum()) or word.count(".") > 1
    is_identifier = (is_joined and "'" not in word) or bool(_CODE.search(word))
    return [
        Term(whole, 1, is_identifier),
        *(Term(part, len(parts) ** -0.5) for part in parts),
        *(Term(form, FORM_WEIGHT, form_of=whole) for form in forms),
    ]


def _query_unspaced(run: str, stop_words: frozenset[str]) -> Iterable[Term]:
    if not _IS_CHINESE(run):
        yield from map(Term, _pairs(run) or [run])
        return
    import rjieba

    cut = (word for clause in _BEFORE_CALLED.split(run) for word in rjieba.cut(clause, False))
    words = ["" if word in stop_words else word for word in cut]
    for word in filter(None, words):
        pairs = _pairs(word)
        yield from (Term(pair, len(pairs) ** -0.5) for pair in pairs)
        if not pairs:
            yield Term(word, 0.5)
    yield from (Term(a[-1] + b[0], 0.5) for a, b in pairwise(words) if a and b)


def _chunk_terms(chunk: str) -> tuple[str, ...]:
    word = chunk.strip(_PUNCTUATION)
    if word.isascii() and word.isalpha() and word[1:].islower():  # most are this plain
        return (_stem(word[:MAX_WORD_CHARS].lower()),)
    words = _WORD.findall(compose(chunk))
    terms = {word: _index_terms(word) for word in set(words)}  # one ligature can be four words
    return tuple(chain.from_iterable(map(terms.__getitem__, words)))


def _chunk_stems(language: str, chunk: str) -> tuple[str, ...]:
    words = (w[:MAX_WORD_CHARS] for w in _WORD.findall(compose(chunk)) if not _IS_UNSPACED(w))
    pieces = [piece for word in words for piece in _SEPARATOR.split(_ELIDED.sub("", word))]
    stems = {p: normalize(stem(language, compose(p.lower()))) for p in set(pieces) if len(p) > 2}
    return tuple(f"{language} {stems[piece].casefold()}" for piece in pieces if piece in stems)


def _index_terms(word: str) -> list[str]:
    """A word's terms, plus variants such as "iphone" for "iphone15".

    Queries get no variants, or ERR404 would find ERR500.
    """
    if _IS_UNSPACED(word):
        word = normalize(word)
        return [*word, *_pairs(word)]
    word = word[:MAX_WORD_CHARS]
    unelided = _ELIDED.sub("", word) if "'" in word else word
    terms = _terms_of(unelided) + _other_forms(unelided)
    if word.isalpha():
        return terms
    bare = normalize(_CLITIC.sub("", word)).casefold()
    if numbered := _NUMBERED.fullmatch(bare):
        return [*terms, *(t for t in (_stem(numbered[1]), numbered[2]) if t not in terms)]
    if compound := _COMPOUND.fullmatch(bare):
        return [*terms, _stem(compound[1] + compound[2])]
    return terms


def _terms_of(word: str) -> list[str]:
    """The whole word first. An identifier also gives its parts, and each adjacent pair of parts."""
    word = _CLITIC.sub("", word)
    if word.isalpha() and word[1:].islower():
        return [_stem(word)]
    pieces = _SEPARATOR.split(word)
    parts = [_stem(part) for piece in pieces for part in _CAMEL_CASE_BOUNDARY.split(piece) if part]
    terms = [_stem(word), *parts, *(_stem(piece) for piece in pieces if piece)]
    terms += map("_".join, pairwise(parts))
    if _VERSION.match(terms[0]):
        terms.append(terms[0][1:])
    return list(dict.fromkeys(terms))


def _other_forms(word: str) -> list[str]:
    """The uncut word, in scripts whose stemmers cut Иван shorter than they cut Ивана."""
    if word.isascii() or not language_of_script(word):
        return []
    uncut = normalize(word).casefold()
    return [] if uncut == _stem(word) else [uncut]


def _pairs(run: str) -> list[str]:
    return [a + b for a, b in pairwise(run)]


def _stem(word: str) -> str:
    """The word without case, accents and the endings of its script's main language."""
    bare = normalize(word).casefold()
    if bare.isascii():
        return stem("english", BASE_FORMS.get(bare, bare)) if bare.isalpha() else bare
    if (language := language_of_script(bare)) is None or _SEPARATOR.search(bare):
        return bare
    # The Russian stemmer needs й, which `normalize` takes for и with an accent.
    return normalize(stem(language, word.casefold() if language == "russian" else bare))


@cache
def _irregular_forms() -> dict[str, list[str]]:
    forms: dict[str, list[str]] = {}
    for form in BASE_FORMS:
        forms.setdefault(_stem(form), []).append(form)
    return forms


ANALYZER = Analyzer()  # the process's own, which `forget_words` empties
