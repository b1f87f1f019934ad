"""All that a source touched, and taking back what a key, a user or a session did."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

from starlette.responses import Response

from memory_es.domain.errors import Conflict, Forbidden, Invalid, NotFound, TooLarge
from memory_es.server.console import periods
from memory_es.server.console.context import PageContext
from memory_es.server.console.pages import page
from memory_es.server.console.pages.admin import keys_like

PAGE = 30
TRACED_ATOMS = 10  # of one line
ITEMS = ("atom", "message", "line")


@page("source")
async def source(ctx: PageContext) -> Response:
    ctx.key.require("audit")
    if kind := next((kind for kind in ITEMS if ctx.query.get(kind)), None):
        return await _item(ctx, kind, ctx.number(kind) if kind == "line" else ctx.query[kind])
    named, impact, problem = dict[str, str](), None, None
    try:
        if redirect := periods.redirect_to_absolute(ctx):
            return redirect
        if named := _named(ctx):
            impact = await _impact(ctx, **named)
        elif periods.period(ctx):
            raise Invalid("name a key, a user or a session")
    except (Invalid, NotFound, TooLarge) as refusal:  # show the error beside the form
        problem = refusal
    actor = ctx.query.get("actor")
    keys = await keys_like(ctx, actor[:1000]) if actor and ctx.may("admin") else []
    values = {"named": named, "impact": impact, "problem": problem, "keys": keys}
    return await ctx.render("source", **values, period=periods.inputs(ctx), size=PAGE)


async def _item(ctx: PageContext, kind: str, id: object) -> Response:
    subject = {f"{kind}_id": id}
    impact = await _impact(ctx, **subject)
    first = await _impact(ctx, **subject, offset=0) if ctx.number("offset") else impact
    own_id = "line_id" if kind == "line" else "id"
    item = next((each for each in first[f"{kind}s"] if each[own_id] == id), None)
    if item is None:
        raise NotFound(f"this {kind} has been erased")
    impact[f"{kind}s"] = [each for each in impact[f"{kind}s"] if each[own_id] != id]
    impact["totals"][f"{kind}s"] -= 1
    cited = [item["id"]] if kind == "atom" else item.get("atom_ids", [])
    origin = await _behind(ctx, cited[:TRACED_ATOMS])
    values = {"kind": kind, "item": item, "impact": impact, "more_atoms": cited[TRACED_ATOMS:]}
    return await ctx.render("source_item", **values, **origin, size=PAGE)


async def _impact(ctx: PageContext, **fields: Any) -> Any:
    """With its prompts by user and session, and the length of its longest list, for paging."""
    span = {"limit": PAGE, "offset": ctx.number("offset")}
    impact, sessions = await ctx.call("sources/impact", **span | fields), defaultdict(list)
    for prompt in impact["prompts"]:
        sessions[prompt["user_id"], prompt["session_id"]].append(prompt)
    return impact | {"sessions": sessions, "longest": max(impact["totals"].values())}


async def _behind(ctx: PageContext, atom_ids: list[str]) -> dict[str, list[Any]]:
    """These atoms, and the messages that they came from."""
    atoms, messages = list[Any](), dict[str, Any]()
    for id in atom_ids:
        with suppress(NotFound):  # it has expired
            trace = await ctx.call("atomic/trace", id=id)
            atoms += [atom for atom in trace["atoms"] if atom["id"] == id]
            messages |= {message["id"]: message for message in trace["messages"]}
    return {"atoms": atoms, "messages": list(messages.values())}


def _named(ctx: PageContext) -> dict[str, str]:
    """The key, user, session and period in the address, or nothing if it has only a period."""
    params = {"actor": "actor", "user_id": "by", "session_id": "session"}
    named = {field: given for field, name in params.items() if (given := ctx.query.get(name))}
    if named and (user := ctx.key.user or ctx.ids["user"]):
        named.setdefault("user_id", user)  # the operation would add it, so the page must say so
    return named and named | periods.period(ctx)


@page("take-back")
async def confirm_take_back(ctx: PageContext) -> Response:
    ctx.key.require("write")
    ctx.key.require("audit")
    if not (named := _named(ctx)):
        raise Invalid("the address names nothing to take back")
    try:
        diff = await ctx.call("sources/undo", **named, dry_run=True)
    except (Conflict, Forbidden) as refusal:
        return await ctx.render("take_back", named=named, diff=None, problem=refusal)
    return await ctx.render("take_back", named=named, diff=diff)


@page("take-back", post=True)
async def take_back(ctx: PageContext) -> Response:
    done = await ctx.call("sources/undo", **_named(ctx), **ctx.confirmed)
    if not (id := done["undo_id"]):
        listing = ctx.instance_url("source", **ctx.view_params())
        return await ctx.redirect(listing, "There was nothing to take back.")
    left = {"left": done["left"]} if done["left"] else None
    notice = f"Taken back{' in part' if left else ''}. These are the changes that did it."
    return await ctx.redirect(ctx.audit_url("run", id=id), notice, undo=id, result=left)
