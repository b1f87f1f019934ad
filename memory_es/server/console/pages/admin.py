"""Keys and webhooks. A new secret is in the form's outcome, which can be read only once."""

from typing import Any

from starlette.responses import Response

from memory_es.domain.errors import Invalid, NotFound
from memory_es.domain.keys import PERMISSIONS
from memory_es.server.console.context import PageContext
from memory_es.server.console.pages import page

KEYS = 50
BINDINGS = ("instance", "team_id", "agent_id", "user_id")


@page("keys", in_profile=False)
async def keys(ctx: PageContext) -> Response:
    found = (await keys_like(ctx, ctx.query.get("q", "")))[::-1]
    found.sort(key=lambda key: key["revoked_at"] is not None)
    shown = found[ctx.number("offset") or 0 :][:KEYS]
    return await ctx.render("keys", keys=shown, total=len(found), size=KEYS)


async def keys_like(ctx: PageContext, query: str) -> list[Any]:
    return list((await ctx.call("keys/list", query=query))["keys"])


@page("keys", post=True, in_profile=False)
async def create_key(ctx: PageContext) -> Response:
    ctx.key.require("admin")
    if not (allow := [name for name in PERMISSIONS if f"allow_{name}" in ctx.form]):
        raise Invalid("choose what the key may do")
    fields = _filled_in(ctx, "name", *BINDINGS, "requests_per_minute")
    if typed := ctx.form.get("expires_at"):
        fields["expires_at"] = ctx.times.from_input(typed)
    made = await ctx.call("keys/create", allow=allow, **fields)
    notice = f"Created the key {made['name']}."
    return await ctx.redirect(ctx.instance_url("keys"), notice, secret=made["key"])


@page("revoke-key", in_profile=False)
async def confirm_revoke(ctx: PageContext) -> Response:
    key = await _named(ctx, "keys", query=ctx.query.get("id", "")[:1000])
    webhooks = (await ctx.call("webhooks/list"))["webhooks"]
    own = [webhook for webhook in webhooks if webhook["key_id"] == key["id"]]
    return await ctx.render("revoke_key", key=key, webhooks=own)


@page("revoke-key", post=True, in_profile=False)
async def revoke(ctx: PageContext) -> Response:
    key = await ctx.call("keys/revoke", id=ctx.query.get("id"))
    return await ctx.redirect(ctx.instance_url("keys"), f"Revoked the key {key['name']}.")


@page("webhooks", in_profile=False)
async def webhooks(ctx: PageContext) -> Response:
    return await ctx.render("webhooks", **await ctx.call("webhooks/list"))


@page("webhooks", post=True, in_profile=False)
async def create_webhook(ctx: PageContext) -> Response:
    types = ctx.form.get("types", "").replace(",", " ").split()
    fields = _filled_in(ctx, "url", "start", *BINDINGS)
    made = await ctx.call("webhooks/create", types=types, **fields)
    notice = "Created the webhook."
    return await ctx.redirect(ctx.instance_url("webhooks"), notice, secret=made["secret"])


@page("retry-webhook", post=True, in_profile=False)
async def retry(ctx: PageContext) -> Response:
    await ctx.call("webhooks/retry", id=ctx.query.get("id"))
    return await ctx.redirect(ctx.instance_url("webhooks"), "It is being tried again.")


@page("remove-webhook", in_profile=False)
async def confirm_remove(ctx: PageContext) -> Response:
    return await ctx.render("remove_webhook", webhook=await _named(ctx, "webhooks"))


@page("remove-webhook", post=True, in_profile=False)
async def remove(ctx: PageContext) -> Response:
    await ctx.call("webhooks/delete", id=ctx.query.get("id"))
    return await ctx.redirect(ctx.instance_url("webhooks"), "Removed the webhook.")


def _filled_in(ctx: PageContext, *names: str) -> dict[str, str]:
    """A field of only spaces is refused: left out, it would make a key wider than was meant."""
    typed = {name: ctx.form[name].strip() for name in names if ctx.form.get(name)}
    if blank := [name for name, text in typed.items() if not text]:
        raise Invalid(f"{blank[0]}: holds only spaces")
    return typed


async def _named(ctx: PageContext, kind: str, **fields: Any) -> Any:
    for each in (await ctx.call(f"{kind}/list", **fields))[kind]:
        if each["id"] == ctx.query.get("id"):
            return each
    raise NotFound(f"there is no such {kind.removesuffix('s')}")
