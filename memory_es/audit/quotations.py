"""The lines of personas that were drawn from typed lines. They cite nothing, so words decide."""

from collections import defaultdict
from collections.abc import Iterable

from memory_es.audit.similarity import TextMatcher
from memory_es.domain.profile import Profile
from memory_es.store.postgres.database import Reader
from memory_es.store.queries import log
from memory_es.store.queries.provenance import BlockVersion, Provenance


async def quotations(
    db: Reader, profile: Profile, lines: Iterable[BlockVersion]
) -> list[BlockVersion]:
    """A persona can quote only earlier lines, of its own audience."""
    typed, found = defaultdict(list), list[BlockVersion]()
    for line in lines:
        if line.by_person and not line.in_persona:
            typed[line.audience].append(line)
    for audience, own in sorted(typed.items()):
        filters = {"audience": audience, "after": min(line.number for line in own)}
        if traits := await Provenance(db, profile).block_versions(uncited_traits=True, **filters):
            texts = await log.texts(db, profile, (line.text_id for line in [*own, *traits]))
            matcher = TextMatcher(texts.get(line.text_id, "") for line in own)
            items = (trait for trait in traits if texts.get(trait.text_id, "").startswith("- "))
            found += (trait for trait in items if matcher.resembles(texts[trait.text_id]))
    return found
