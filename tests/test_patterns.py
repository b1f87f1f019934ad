import re

from tests.support.process import ROOT

POSSESSIVE_GROUP = re.compile(r"(?<![(\\])\)(?:[*+?]|\{+[\d,]+\}+)\+")


def test_no_pattern_repeats_a_group_possessively():
    """Python 3.11.2, which Debian 12 has, matches those wrongly. Write `(?>(?:…)+)` instead."""
    assert POSSESSIVE_GROUP.search("(?:ab)*+")
    sources = ROOT.glob("memory_es/**/*.py")
    assert [path for path in sources if POSSESSIVE_GROUP.search(path.read_text())] == []
