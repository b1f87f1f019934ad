"""L3: building a persona from the highest-priority lines of the scenes."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, time, timedelta
from typing import NamedTuple

from memory_es.domain.atoms import Atom
from memory_es.domain.events import TEAM
from memory_es.domain.languages import languages
from memory_es.domain.profile import DEFAULT
from memory_es.domain.scenes import Scene, cited
from memory_es.pipeline.builtin.analysis import (
    DECISION_PRIORITY,
    MINOR_PRIORITY,
    category,
    is_trait,
    starts_with_pronoun,
)
from memory_es.pipeline.builtin.dates import last_day
from memory_es.pipeline.builtin.formatting import LineFormatter, escape_markdown
from memory_es.pipeline.builtin.lexicon import language_of
from memory_es.pipeline.extractor import Line, PersonaInput
from memory_es.pipeline.throttle import Throttle

MAX_CHARS = 2000
MAX_LINE_CHARS = 240
MAX_SECTION_LINES = 25
FOCUS_PRIORITY = 62  # an event below it says too little to be anyone's focus
FOCUS_AGE = timedelta(days=21)
SAME_SCENE_PENALTY = 6  # in priority, for each line already taken from a scene
AGE_PENALTY = 2  # in priority, for each day before the newest event

_YEAR = re.compile(r"(?:\b(?:in|en|em|im|в) |\d, )((?:19|20)\d\d)\b")


class PersonaSection(NamedTuple):
    heading: str  # a key of a language's `[headings]`
    share: int  # its relative part of MAX_CHARS; unused space goes to the other sections


RULES = PersonaSection("standing_rules", 6)
TRAITS = PersonaSection("traits", 5)
DECISIONS = PersonaSection("decisions", 2)
FACTS = PersonaSection("background", 3)
FOCUS = PersonaSection("focus", 4)
HANDWRITTEN = PersonaSection("handwritten", 3)


def triggers_rewrite(atom: Atom) -> bool:
    """Whether this atom is important enough to rewrite the persona at once."""
    return category(atom) == "rules" or is_trait(atom) or atom.weight >= DECISION_PRIORITY


async def write_persona(sources: PersonaInput, now: datetime, is_personal: bool) -> list[Line]:
    """`now` is in the zone for speakers who gave none."""
    throttle = Throttle()
    scene_of: dict[Atom, int] = {}
    for number, scene in enumerate(sources.scenes):
        # A line that a person reworded no longer says what its atom says.
        ids = cited(block for block in scene.blocks if not (block.by_person or block.is_heading))
        scene_of |= {sources.atoms[id]: number for id in ids if id in sources.atoms}
        await throttle()
    # A personal profile, or one whose callers name no user, also has the team as its audience.
    is_team = (
        sources.audience == TEAM and not is_personal and any(a.user != DEFAULT for a in scene_of)
    )
    by_section = defaultdict[PersonaSection | None, list[Atom]](list)
    for atom in [atom for atom in scene_of if _is_self_contained(atom)] or scene_of:
        by_section[_section(atom, now, is_team)].append(atom)
        await throttle()
    if by_section.keys() == {None}:  # there are only past events, which beat an empty page
        by_section[FACTS] = by_section[None]
    formatter, candidates = (
        LineFormatter(scene_of, now.tzinfo or UTC),
        dict[PersonaSection, list[Line]](),
    )
    for section in (RULES, TRAITS, DECISIONS, FACTS, FOCUS):
        ranked = _ranked(by_section[section], scene_of, section)
        candidates[section] = [
            Line(f"- {formatter.line(a, MAX_LINE_CHARS)}", (a.id,)) for a in ranked
        ]
        await throttle()
    handwritten = [s for s in sources.scenes if s.revision.by_person or not scene_of]
    candidates[HANDWRITTEN] = [
        _scene_summary(s, sources.atoms) for s in handwritten[:MAX_SECTION_LINES]
    ]

    quoted = (line.text.rpartition(": ")[2] for lines in candidates.values() for line in lines)
    counts = Counter(map(language_of, quoted))
    headings = max(languages().values(), key=counts.__getitem__).headings
    persona = [Line(f"# {headings['team' if is_team else 'persona']}")]
    chosen = _fill_sections(candidates, headings, MAX_CHARS - len(persona[0].text))
    for section, lines in chosen.items():
        if section is not HANDWRITTEN:
            lines.sort(key=lambda line: sources.atoms[line.atoms[0]].said_at)
        if lines:
            persona += [Line(""), Line(f"## {headings[section.heading]}"), Line(""), *lines]
    return persona


def outdated_at(
    persona: Sequence[Line], atoms: Mapping[str, Atom], now: datetime
) -> datetime | None:
    """When the first line of its current focus is current no longer."""
    quoted = (atoms[id] for line in persona for id in line.atoms)
    focus = (atom for atom in quoted if _section(atom, now, is_team=False) is FOCUS)
    return min((_focus_until(atom, now) for atom in focus), default=None)


def _is_self_contained(atom: Atom) -> bool:
    return triggers_rewrite(atom) or not (
        atom.weight <= MINOR_PRIORITY or starts_with_pronoun(atom)
    )


def _section(atom: Atom, now: datetime, is_team: bool) -> PersonaSection | None:
    if is_trait(atom):
        return FACTS if is_team else TRAITS
    if category(atom) != "events":
        return RULES if category(atom) == "rules" else FACTS
    if atom.weight >= DECISION_PRIORITY:
        return DECISIONS
    return FOCUS if now < _focus_until(atom, now) else None


def _focus_until(atom: Atom, now: datetime) -> datetime:
    """A plan counts until its day, and anything else for a while after it was said."""
    day = last_day(atom.content)
    if not (day and day > atom.said_at.date()):
        if atom.weight < FOCUS_PRIORITY or _is_long_past(atom):
            return now
        day = (atom.said_at + FOCUS_AGE).date()
    return datetime.combine(day, time.max, now.tzinfo)


def _is_long_past(atom: Atom) -> bool:
    """Whether it dates itself before last year, as in "we met in 2011"."""
    years = _YEAR.findall(atom.content)
    return bool(years) and int(max(years)) < atom.said_at.year - 1


def _ranked(
    atoms: Sequence[Atom], scene_of: Mapping[Atom, int], section: PersonaSection
) -> list[Atom]:
    """Best first. Except for rules, a scene's later lines are penalised, so no topic dominates."""
    per_second = AGE_PENALTY / 86_400 if section is FOCUS else 0
    taken, ranks = Counter[int](), dict[Atom, float]()

    def score(atom: Atom) -> tuple[float, float]:
        return atom.weight + per_second * atom.said_at.timestamp(), atom.said_at.timestamp()

    for atom in sorted(atoms, key=score, reverse=True):
        ranks[atom] = score(atom)[0] - SAME_SCENE_PENALTY * taken[scene_of[atom]]
        taken[scene_of[atom]] += section is not RULES
    return heapq.nlargest(MAX_SECTION_LINES, ranks, key=ranks.__getitem__)


def _scene_summary(scene: Scene, atoms: Mapping[str, Atom]) -> Line:
    """A scene's title, with its summary or its first line."""
    entry = scene.revision
    body = (
        b for b in (entry.summary, *scene.blocks) if not b.is_heading and b.text.strip("-`~ \r")
    )
    first_line = next((b for b in body if all(atom in atoms for atom in b.atoms)), None)
    text = f"{entry.title}: {first_line.text.lstrip('-* ')}" if first_line else entry.title
    headings = [block for block in scene.blocks if block.text == entry.heading]
    cites = cited([*headings, *filter(None, [first_line])])
    return Line(
        f"- {escape_markdown(text, MAX_LINE_CHARS)}", tuple(id for id in cites if id in atoms)
    )


def _fill_sections(
    candidates: Mapping[PersonaSection, list[Line]], headings: Mapping[str, str], room: int
) -> dict[PersonaSection, list[Line]]:
    """Fill the persona a line at a time, each going to the section furthest below its share."""

    def by_fill_level(section: PersonaSection) -> Iterator[tuple[float, PersonaSection, Line]]:
        used = 0
        for line in candidates[section]:
            yield used / section.share, section, line
            used += len(line.text)

    chosen = {section: list[Line]() for section in candidates}
    for _, section, line in heapq.merge(
        *map(by_fill_level, candidates), key=lambda entry: entry[0]
    ):
        cost = len(line.text) + 1 + (0 if chosen[section] else len(headings[section.heading]) + 6)
        if cost <= room:
            chosen[section].append(line)
            room -= cost
    return chosen
