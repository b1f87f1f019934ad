"""What an erasure answers."""

from typing import NotRequired

from typing_extensions import TypedDict

from memory_es.audit.erasure import Erasure
from memory_es.domain.scenes import PERSONA
from memory_es.files.review import FileReview
from memory_es.operations.framework.call import Owner
from memory_es.store.queries import log

MAX_SAMPLES = 10
SAMPLE_CHARS = 200


class Remaining(TypedDict):
    user_ids: list[str]
    session_ids: list[str]
    message_ids: int
    atom_ids: int


class UnjudgedFile(TypedDict):
    path: str  # within the profile's folder
    lines: list[int]  # none if the file cannot be searched


class ProfileErasure(TypedDict):
    event: int | None
    messages: int
    atoms: int
    scene_lines: int
    persona_lines: int
    model_answers: int
    queries: int
    texts: int
    file_lines: int
    scenes_changed: int
    unjudged_scenes: list[str]
    unjudged_persona: bool
    unjudged_files: list[UnjudgedFile]
    source_message_ids: list[str]
    not_found: list[str]
    ids_remaining: Remaining
    samples: list[str]
    similar_words: list[str]


class OtherProfile(Owner):
    erasure: NotRequired[ProfileErasure]  # if the request includes it


class ErasureReport(ProfileErasure):
    dry_run: bool
    preview: str
    other_profiles: list[OtherProfile]


async def samples_of(plan: Erasure) -> list[str]:
    """A few of the messages and atoms that would go, or else of the lines."""
    scope, existing = plan.scope, set(plan.texts)
    ids = [row.content for row in scope.messages.values()]
    ids += [rows[0].content for rows in scope.atoms.values()]
    ids = [id for id in ids or scope.lines if id in existing][:MAX_SAMPLES]
    texts = await log.texts(scope.uow.db, scope.uow.head.profile, ids)
    return list(dict.fromkeys(texts[id][:SAMPLE_CHARS] for id in ids))


def _similar_words(plan: Erasure) -> list[str]:
    search = plan.targets.text
    return [word for word, _ in search.similar.most_common(MAX_SAMPLES)] if search else []


def report_on(plan: Erasure, before: list[FileReview], after: list[FileReview]) -> ProfileErasure:
    """`before` and `after` are people's files. The answer holds no erased text."""
    erased, scope, needs_review = plan.erased, plan.scope, plan.needs_review
    users = {row.user for row in scope.messages.values()}
    return {
        "event": None,
        "messages": erased.messages,
        "atoms": erased.atoms,
        "scene_lines": erased.scene_lines,
        "persona_lines": erased.persona_lines,
        "model_answers": erased.model_answers,
        "queries": erased.queries,
        "texts": erased.texts + erased.queries,
        "file_lines": sum(file.forbidden for file in before),
        "scenes_changed": sum(old.revision.path != PERSONA for old, _ in plan.scenes),
        "unjudged_scenes": [path for path in needs_review if path != PERSONA],
        "unjudged_persona": PERSONA in needs_review,
        "unjudged_files": [
            {"path": file.path, "lines": file.doubtful or []}
            for file in after
            if file.doubtful != []
        ],
        "source_message_ids": plan.remaining_sources,
        "not_found": plan.not_found,
        "ids_remaining": {
            "user_ids": sorted(users | {rows[0].user for rows in scope.atoms.values()}),
            "session_ids": sorted({row.session for row in scope.messages.values()}),
            "message_ids": len(scope.messages),
            "atom_ids": len(scope.atoms),
        },
        "samples": [],
        "similar_words": _similar_words(plan),
    }
