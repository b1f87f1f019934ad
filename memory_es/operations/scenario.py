"""L2: scenes."""

from typing import NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from memory_es.domain import layout, paths, revisions
from memory_es.domain.errors import Invalid, NotFound
from memory_es.domain.events import DocumentWritten, Recorded, Revision
from memory_es.domain.retyping import retype
from memory_es.domain.scenes import EMPTY, Block, Entry, Shelf
from memory_es.domain.text import one_line
from memory_es.domain.times import stamp
from memory_es.operations.call import Call, Owner
from memory_es.operations.conversation import Total
from memory_es.operations.fields import (
    MAX_SUMMARY_CHARS,
    STRICT,
    Document,
    Folder,
    Reading,
    ScenePath,
    Summary,
    Version,
    Writing,
)
from memory_es.operations.table import operation
from memory_es.store.transaction import Change


class ListScenes(Reading):
    path_prefix: Folder = Field("", description="A folder; by default, all scenes.")

    @property
    def folder(self) -> str:
        return self.path_prefix and self.path_prefix.removesuffix("/") + "/"


class SceneEntry(Owner):
    path: str
    filename: str
    title: str
    summary: str
    heat: int
    version: int
    created_at: str
    updated_at: str


class SceneList(TypedDict):
    entries: list[SceneEntry]
    total: int


@operation("scenario/ls", "read", cached=True)
async def ls(call: Call, request: ListScenes) -> SceneList:
    """List scenes by path. Folders are entries whose path ends in a slash."""
    scenes = (await call.shelf()).under(request.folder)
    folders: dict[str, list[Entry]] = {}
    for scene in scenes:
        end = len(request.folder)
        while end := scene.path.find("/", end) + 1:
            folders.setdefault(scene.path[:end], []).append(scene)
    entries = [_scene_entry(call.owner, scene) for scene in scenes]
    entries += [_folder_entry(call.owner, path, inside) for path, inside in folders.items()]
    entries.sort(key=lambda entry: entry["path"])
    return {"entries": entries, "total": len(entries)}


def _scene_entry(owner: Owner, scene: Entry) -> SceneEntry:
    return {
        "path": scene.path,
        "filename": scene.path,
        "title": scene.title,
        "summary": scene.summary.text,
        "heat": scene.heat,
        "version": scene.version,
        "created_at": stamp(scene.created_at),
        "updated_at": stamp(scene.updated_at),
        **owner,
    }


def _folder_entry(owner: Owner, path: str, inside: list[Entry]) -> SceneEntry:
    return {
        "path": path,
        "filename": path,
        "title": path.split("/")[-2],
        "summary": "",
        "heat": 0,
        "version": 0,
        "created_at": stamp(min(scene.created_at for scene in inside)),
        "updated_at": stamp(max(scene.updated_at for scene in inside)),
        **owner,
    }


@operation("scenario/count", "read", cached=True)
async def count(call: Call, request: ListScenes) -> Total:
    """Count scenes, not folders."""
    return {"total": len((await call.shelf()).under(request.folder))}


class ReadDocument(Reading):
    version: Version | None = Field(None, description="An earlier one needs the audit permission.")


async def shelf_with(call: Call, path: str, version: int | None) -> Shelf:
    """The profile's scenes, as they were when the one at `path` had that version."""
    shelf = await call.shelf()
    if version is None or ((current := shelf.get(path)) and current.version == version):
        return shelf
    call.key.require("audit")
    if (last := shelf.paths.get(path)) and version <= last.version:
        for entry in await call.shelves.revisions([Revision(last.name.text_id, version)]):
            return await call.shelves.as_of(entry.number)
    raise NotFound("version: there is no such version")


class ReadScene(ReadDocument):
    path: ScenePath


class Content(TypedDict):
    content: str | None
    created_at: str | None
    updated_at: str | None
    version: NotRequired[int]
    team_id: NotRequired[str]
    agent_id: NotRequired[str]


class SceneContent(Content):
    path: str


NO_CONTENT: Content = {"content": None, "created_at": None, "updated_at": None}


def content_of(call: Call, entry: Entry, text: str) -> Content:
    answer: Content = {
        "content": text,
        "version": entry.version,
        "created_at": stamp(entry.created_at),
        "updated_at": stamp(entry.updated_at),
        "agent_id": call.profile.agent,
    }
    if call.team is not None:
        answer["team_id"] = call.team
    return answer


@operation("scenario/read", "read", cached=True)
async def read(call: Call, request: ReadScene) -> SceneContent:
    """Read a scene with its header. A missing one has `content` null."""
    shelf = await shelf_with(call, request.path, request.version)
    if (entry := shelf.get(request.path)) is None:
        return {"path": request.path, **NO_CONTENT}
    text = layout.scene_text(await call.shelves.scene(entry))
    return {"path": request.path, **content_of(call, entry, text)}


class NewScene(Writing):
    path: ScenePath
    content: Document = Field(description="Markdown. A header in front of it is taken off.")
    summary: Summary | None = None


class CreateScene(NewScene):
    model_config = STRICT


class WriteScene(NewScene):
    expected_version: Version | None = None


class Written(Owner):
    version: int
    updated_at: str


class SceneSaved(Written):
    path: str


def written(call: Call, events: list[Recorded]) -> Written:
    event = events[-1].event
    assert isinstance(event, DocumentWritten)
    return {"version": event.version, "updated_at": stamp(event.updated_at), **call.owner}


async def type_scene(
    change: Change, shelf: Shelf, path: str, content: str, summary: str | None
) -> None:
    """Write a scene as a person typed it, with or without its header."""
    old, (header, body) = shelf.get(path), layout.split_header(content)
    if summary is None and "summary" in header:
        summary = one_line(header["summary"])[:MAX_SUMMARY_CHARS]
    old_summary = old.summary if old else EMPTY
    revisions.write(
        change,
        shelf,
        old.name if old else Block(path, by_person=True),
        retype((await change.scene(old)).blocks if old else (), body),
        by_person=True,
        summary=old_summary if summary is None else retype([old_summary], summary)[0],
        heat=old.heat if old else 0,
        continuing=old,
    )


@operation("scenario/create", "write")
async def create(call: Call, request: CreateScene) -> SceneSaved:
    """Create a scene; 409 if it exists."""

    async def decide(change: Change) -> None:
        shelf = await change.shelf()
        paths.check_new(shelf, request.path)
        await type_scene(change, shelf, request.path, request.content, request.summary)

    return {"path": request.path, **written(call, await call.write(decide))}


@operation("scenario/write", "write")
async def write(call: Call, request: WriteScene) -> SceneSaved:
    """Replace the body of a scene; 404 if it does not exist."""

    async def decide(change: Change) -> None:
        shelf = await change.shelf()
        if (old := shelf.get(request.path)) is None:
            raise NotFound("path: there is no such scene; scenario/create makes one")
        revisions.check_version("the scene", old.version, request.expected_version)
        await type_scene(change, shelf, request.path, request.content, request.summary)

    return {"path": request.path, **written(call, await call.write(decide))}


class RemoveScene(Writing):
    path: ScenePath = Field(description="With a trailing slash, a folder and all that is in it.")
    expected_version: Version | None = None


@operation("scenario/rm", "write")
async def rm(call: Call, request: RemoveScene) -> None:
    """Remove a scene or a folder. Removing what is not there succeeds."""
    is_folder = request.path.endswith("/")
    if is_folder and request.expected_version is not None:
        raise Invalid("expected_version: a folder has no version")

    async def decide(change: Change) -> None:
        shelf = await change.shelf()
        entry = shelf.get(request.path)
        revisions.check_version(
            "the scene", entry.version if entry else 0, request.expected_version
        )
        for doomed in shelf.under(request.path) if is_folder else filter(None, [entry]):
            revisions.remove(change, doomed)

    await call.write(decide)
