"""The recorded queries that an erasure takes. A query cites nothing, so it is judged by its words.

One goes if it is of an erased user or session, holds an erased phrase, or says much the same as an
erased message or atom of the user who asked it. A teammate's goes only if it copies a shared atom.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

from memory_es.audit.erasure_scope import ErasureScope
from memory_es.audit.similarity import TextMatcher, repeats_any
from memory_es.store.injections import queries
from memory_es.store.queries import log

MIN_COMMON_WORDS = 3  # fewer are shared by chance, unless they are all of the erased text


async def add_queries(
    scope: ErasureScope, is_meant: Callable[[str], bool] = lambda _: True, **filters: Any
) -> None:
    async for page in queries.query_pages(scope.uow.db, scope.uow.head.profile, **filters):
        scope.queries.update(id for id, body in page if is_meant(body))


async def add_repeating_queries(scope: ErasureScope, but: str = "") -> None:
    """Those that repeat the scope's messages and atoms. The user `but` has lost all already."""
    read = partial(log.texts, scope.uow.db, scope.uow.head.profile)
    atoms = [row for rows in scope.atoms.values() for row in rows]
    by_user = defaultdict[str, list[int]](list)
    for message in scope.messages.values():
        by_user[message.user].append(message.content)
    for atom in atoms:
        by_user[atom.user].append(atom.content)
    for user in by_user.keys() - {but}:
        if texts := await read(by_user[user]):
            repeats = repeats_any(texts.values(), MIN_COMMON_WORDS)
            await add_queries(scope, repeats, user=user)
    if texts := await read(atom.content for atom in atoms if atom.shared):
        await add_queries(scope, TextMatcher(texts.values()).is_copy)
