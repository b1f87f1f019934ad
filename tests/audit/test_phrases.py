import re
from itertools import accumulate, pairwise, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_es.audit.phrases import Phrase
from memory_es.audit.similarity import TextMatcher


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("01715550199", "Call 0171 555 0199."),
        ("0171 555 0199", "tel01715550199"),
        ("0171-555/0199", "٠١٧١ ٥٥٥ ٠١٩٩"),
        ("O'Brien", "Ask O’Brien"),
        ("O'Brien", "OBRIEN's desk"),
        ("DE89370400440532013000", "IBAN: de89 3704 0044 0532 0130 00"),
        ("MT84MALT011000012345MTLCAST001S", "MT84 MALT 0110 0001 2345 MTLC AST0 01S"),
        ("SW1A1AA", "London SW1A 1AA"),
        ("Anne-Marie", "Anne Marie"),
        ("Anne Marie", "Anne-Marie"),
        ("therapist", "thera\u00adpist"),
        ("北京市朝阳区建国路88号", "我住在北京市 朝阳区 建国路 ８８ 号附近"),
        ("Ann", "我叫Ann。"),
        ("Ann", "users/ann_notes.md"),
        ("김철수", "김철수는 왔다"),
        ("Emile Muller", "E\u0301MILE\u00a0\u200bMÜLLER"),
        ("Lukasz Strasse", "Łukasz-Straße"),
        ("Acme", "Acme™"),
        ("Elm Street", '{"a": "Elm\\nStreet"}'),
        ("Émile", '"\\u00c9mile"'),
        ("ann@example.com", "?to=ann%40example.com"),
        ("O'Brien Müller", "O&#39;Brien&nbsp;M&uuml;ller"),
        ("C++", "I write c++."),
        ("🦘", "a🦘b"),
    ],
)
def test_a_phrase_is_found_however_it_is_spelt(phrase, text):
    assert Phrase(phrase).may_be_in(text) and Phrase(phrase).is_in(text)


@pytest.mark.parametrize(
    "spellings",
    [
        ("O'Brien", "O’Brien", "OBrien", "O Brien"),
        ("McDonald", "Mc Donald", "mcdonald", "Mc-\r\nDonald"),
        ("e-mail", "email", "e mail"),
        ("to-do", "todo"),
        ("Jean-Luc", "Jean Luc", "JeanLuc", "Jean  -  Luc"),
        ("ann.smith@x.org", "ann.smith @ x.org", "annsmith@x. org"),
        ("SW1A 1AA", "sw1a1aa", "SW1A-1AA", "S W1 A1AA"),
        ("114 55", "11455"),
        ("1,200 euros", "1200 Euros", "1 200 euros"),
        ("it's at the door", "its  at\r\n\tthe\u00a0door"),
        ("Flat 3a", "flat 3 A"),
    ],
)
def test_each_spelling_finds_the_others(spellings):
    for phrase, text in product(spellings, repeat=2):
        assert Phrase(phrase).is_in(f"See {text}, please"), (phrase, text)


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("Ann", "planning with Joanna, who can not come"),
        ("Ann", "Anna"),
        ("Ada", "commit 3ada9f1"),
        ("Ann Smith", "Smith, Ann"),
        ("Ann Smith", "Ann"),
        ("running shoes", "run shoe"),
        ("12 Elm Street", "112 Elm Street"),
        ("김철수", "김철숙"),
        ("कमल", "कमला"),
        ("C++", "plan C"),
    ],
)
def test_no_stem_or_part_of_a_word_is_found(phrase, text):
    assert not Phrase(phrase).is_in(text)


@pytest.mark.parametrize(
    ("phrase", "text", "named"),
    [
        ("therapist", "They caught the rapist.", "the rapist"),
        ("the rapist", "my therapist", "therapist"),
        ("Bob is nowhere", "Bob is now here", "bob is now here"),
        ("Anna", "Give Ann a call", "ann a"),
        ("Shell", "She’ll come", "she ll"),
        ("room 12", "room 1.2", "room 1 2"),
        ("2.50", "250 euros", "250"),
    ],
)
def test_the_same_letters_as_other_words_are_only_named(phrase, text, named):
    assert not Phrase(phrase).is_in(text)
    assert Phrase(phrase).respacings(text) == {named}
    assert Phrase(named).is_in(text)


def test_a_line_of_other_words_is_no_copy():
    matcher = TextMatcher(["- Ann is nowhere near"])
    assert matcher.is_copy("ann is  nowhere near!") and not matcher.is_copy("Ann is now here near")


def test_dashes_are_not_backtracked_over(monkeypatch):
    Phrase("é")
    monkeypatch.setattr(re, "compile", None)  # no pattern is made from input
    phrase = Phrase("- - - - - - - - - - Forwarded by Ann")
    assert not phrase.is_in("-" * 8192)
    assert phrase.is_in("-" * 8000 + " Forwarded by Ann")


def words_of(letters):
    return st.lists(st.text(letters, min_size=1, max_size=3), max_size=6)


def lines_under(lines, is_meant):
    placed = [(n, word) for n, line in enumerate(lines) for word in line]
    runs = (placed[i:j] for j in range(len(placed) + 1) for i in range(j))
    return {n for run in runs if is_meant([word for _, word in run]) for n, _ in run}


@given(st.text("01", min_size=6, max_size=7), st.lists(words_of("01"), max_size=5))
def test_just_the_lines_under_a_run_of_whole_groups_hold_a_number(number, lines):
    expected = lines_under(lines, lambda run: "".join(run) == number)
    assert Phrase(number).holders([", ".join(line) for line in lines]) == expected


@given(st.sampled_from(["aab", "a ab", "aa b", "a b a"]), st.lists(words_of("ab"), max_size=5))
def test_just_the_lines_under_the_same_letters_and_common_words_hold_a_phrase(phrase, lines):
    def spaces(words, beside=""):
        ends = accumulate(map(len, words))
        return {
            end for end, two in zip(ends, pairwise(words), strict=False) if beside in ("", *two)
        }

    def is_meant(run):
        own = phrase.split()
        same = spaces(run, "a") <= spaces(own) and spaces(own, "a") <= spaces(run)
        return same and "".join(run) == "".join(own)

    expected = lines_under(lines, is_meant)
    assert Phrase(phrase).holders([", ".join(line) for line in lines]) == expected
