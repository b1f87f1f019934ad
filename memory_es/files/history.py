"""Whether files were written from this log, or from a history that a restored backup undid."""

from collections.abc import Collection, Iterable

from memory_es.files import scrub
from memory_es.files.manifest import UNDONE, LineSources, Manifest, MirroredFile, MirrorProgress
from memory_es.files.render import RenderedFile
from memory_es.store.log import positions
from memory_es.store.log.heads import Head
from memory_es.store.postgres.database import Reader
from memory_es.store.postgres.statements import Statements, array
from memory_es.store.queries import log

sql = Statements(__file__)


async def is_lost(db: Reader, head: Head, written: Manifest | MirrorProgress) -> bool:
    """`head` must have been read after `written`."""
    if written.position == head.position or not written.position.number:
        return False
    if isinstance(written, Manifest) and not written.hash:
        return written.number > head.number or await _has_other_lines(db, head, written)
    return bool(await positions.lost(db, {head.profile.id: written.position}))


async def sources_left(db: Reader, head: Head, lost: Manifest) -> LineSources:
    """What a manifest of the lost history still tells an erasure about the lines of its files."""
    pairs = {pair for each in scrub.all_sources(lost.files, lost.typed) for pair in each.items()}
    texts = await log.texts(db, head.profile, {id for _, id in pairs})
    known = [file for file in lost.files.values() if file.by_people is not None]
    of_runs = {mark for file in known for mark in file.sources}
    of_runs |= {mark for mark, id in pairs if id == UNDONE}
    of_runs -= {mark for file in known for mark in file.by_people or ()}
    same = {mark: id for mark, id in pairs if id in texts and scrub.fingerprint(texts[id]) == mark}
    logged = await _digests(db, head, "of_erased", lost.text_digests.keys() - texts.keys())
    erased = {mark: id for mark, id in pairs if id in logged if logged[id] == lost.text_digests[id]}
    return dict.fromkeys(of_runs, UNDONE) | erased | same


async def text_digests(
    db: Reader, head: Head, before: Manifest, after: Manifest, rendered: Iterable[RenderedFile]
) -> dict[int, bytes]:
    """Of people's lines. They prove which text a line was, should a restored log have erased it."""
    files: list[MirroredFile | RenderedFile] = [*after.files.values(), *rendered]
    ids = {f.sources[mark] for f in files for mark in f.sources.keys() & set(f.by_people or ())}
    ids |= {id for file in after.typed.values() for id in file.sources.values() if id != UNDONE}
    known = {id: digest for id, digest in before.text_digests.items() if id in ids}
    return known | await _digests(db, head, "of_living", ids - known.keys())


async def _digests(db: Reader, head: Head, query: str, ids: Collection[int]) -> dict[int, bytes]:
    params = {"profile": head.profile.id, "ids": array(ids)}
    return dict(await db.fetch(sql(query), params)) if ids else {}


async def _has_other_lines(db: Reader, head: Head, written: Manifest) -> bool:
    """The manifests of release 0.1 have no hash, but say which text each line came from."""
    sources = {source for file in written.files.values() for source in file.sources.items()}
    texts = await log.texts(db, head.profile, {id for _, id in sources})
    return any(
        scrub.fingerprint(texts[id]) != mark if id in texts else id > head.last_text
        for mark, id in sources
    )
