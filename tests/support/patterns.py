"""Every regular expression of the package, found in its source."""

import ast
import importlib
import re
import tomllib
from functools import cache
from typing import NamedTuple

from memory_es.domain import forgetting, masking
from memory_es.domain.languages import languages, phrases
from memory_es.pipeline.privacy import lexicon as privacy
from tests.support.process import ROOT

PACKAGE = ROOT / "memory_es"
_FUNCTIONS = {
    "compile",
    "match",
    "fullmatch",
    "search",
    "findall",
    "finditer",
    "split",
    "sub",
    "subn",
}


class Use(NamedTuple):
    file: str
    name: str  # of its variable, or else of the function that it is in
    pattern: re.Pattern | None  # None if it is put together as the program runs
    methods: frozenset[str] = frozenset(["finditer"])  # or "match" and "fullmatch"


@cache
def _sources():
    return {str(p.relative_to(PACKAGE)): p.read_text() for p in sorted(PACKAGE.rglob("*.py"))}


@cache
def written():
    found = []
    for file, source in _sources().items():
        if "\nimport re\n" in source:
            for statement in ast.parse(source).body:
                target = getattr(statement, "targets", [statement])[0]
                name = getattr(target, "id", None) or getattr(target, "name", "")
                found += [
                    Use(file, name, _evaluated(file, call), _methods(file, statement, name, call))
                    for call in ast.walk(statement)
                    if _is_call_of_re(call)
                ]
    return found


def _is_call_of_re(node):
    function = node.func if isinstance(node, ast.Call) else None
    is_of_re = isinstance(function, ast.Attribute) and getattr(function.value, "id", "") == "re"
    return is_of_re and function.attr in _FUNCTIONS


def _module(file):
    return importlib.import_module("memory_es." + file[:-3].replace("/", "."))


def _evaluated(file, call):
    flags = [*call.args[1:], *(k.value for k in call.keywords)]
    flags = [text for text in map(ast.unparse, flags) if re.match(r"re\.[A-Z]", text)]
    code = f"re.compile({', '.join([ast.unparse(call.args[0]), *flags])})"
    try:
        is_constant = isinstance(call.args[0], ast.Constant)
        return eval(code, {"re": re} if is_constant else vars(_module(file)))
    except NameError:
        return None


def _methods(file, statement, name, call):
    """Any use but `NAME.match` and `NAME.fullmatch` counts as a search through all of a text."""
    used = [call.func.attr]
    if getattr(statement, "value", None) is call and used == ["compile"]:
        sources = [_sources()[file]] if name.startswith("_") else _sources().values()
        uses = re.compile(rf"\b{name}\b(?! = re\.)(?:\.(\w+))?")
        used = [method for source in sources if name in source for method in uses.findall(source)]
    return frozenset(method if method in ("match", "fullmatch") else "finditer" for method in used)


def _of_languages():
    """`Language.pattern` adds no unbounded repeat and escapes the words, as these samples show."""
    sample = "^a/b … c*,*d _ #,e+ ;$,f{1;} (g*)"
    for language in languages().values():
        yield re.compile(language.pattern(phrases(sample)))
        yield re.compile(language.token.replace("KNOWN", "ab|abc"))


def _of_privacy():
    """Each entry by itself, if it repeats anything."""
    for file in (PACKAGE / "pipeline/privacy/languages").iterdir():
        for listed in tomllib.loads(file.read_text()).values():
            for entry in privacy.fold(listed).split():
                if any(sign in entry for sign in ("*", "+", ",}")):
                    yield from privacy._compiled([entry.replace("_", " ")])


def _in_module(file):
    values = [v if isinstance(v, list) else [v] for v in vars(_module(file)).values()]
    return [each for listed in values for each in listed if isinstance(each, re.Pattern)]


def _keys(file, name, lead=""):
    return [re.compile(lead + key) for key in getattr(_module(file), name)]


# What each place can put together. None of them takes a pattern from input.
BUILT = {
    "audit/phrases.py _word": lambda file: [_module(file)._word()],
    "cli/times.py _span": lambda file: _keys(file, "_UNITS"),
    "domain/amendments.py _pattern": lambda file: [_module(file)._pattern()],
    "domain/forgetting.py _languages": lambda _: [
        p for x in forgetting._languages() for p in x[1:]
    ],
    "domain/masking.py _labels": lambda _: masking._labels(False)[2:4],
    "pipeline/builtin/changes/lexicon.py Lexicon": lambda _: [],  # a set of letters
    "pipeline/builtin/cues.py Cues": lambda _: _of_languages(),
    "pipeline/builtin/dates.py _pattern": lambda _: [],  # as for the cues
    "pipeline/builtin/lexicon.py _scripts": lambda _: [],  # a set of letters
    "pipeline/builtin/lexicon.py _token": lambda _: [],  # among those of the languages
    "pipeline/privacy/lexicon.py _compiled": lambda _: _of_privacy(),
    "search/block/cues.py _any": _in_module,
    "search/dates.py _FORMS": _in_module,
    "search/passages.py passage": lambda _: [],  # bounded by a number
    "server/console/problems.py _plain": lambda file: _keys(file, "_PYDANTIC", "^"),
    "store/postgres/outages.py cause_of": lambda _: [],  # on the database's short messages
    "store/postgres/views.py _definitions": lambda _: [],  # on our own SQL
    "store/postgres/views.py _uses_columns_by_name": lambda _: [],  # a literal name
}


@cache
def every():
    found = [use for use in written() if use.pattern]
    for place, build in BUILT.items():
        file, name = place.split()
        found += [Use(file, name, pattern) for pattern in build(file)]
    return found
