"""The one place where the program is wired: for the server, the commands and the tests."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, AsyncExitStack, asynccontextmanager
from datetime import UTC, datetime

from memory_es.audit.injections import keep_expiring
from memory_es.audit.receipt_keeper import ReceiptKeeper
from memory_es.audit.receipts import ReceiptFolder
from memory_es.audit.retention import keep_sweeping
from memory_es.datadir import DataDir
from memory_es.domain import keys
from memory_es.domain.masking import always_mask
from memory_es.files.mirror import Mirror
from memory_es.files.mirror_storage import MirrorStorage
from memory_es.operations.framework.services import Services
from memory_es.operations.memory.files import write_saved_file
from memory_es.pipeline.builtin import lexicon
from memory_es.pipeline.extractor import Extractor
from memory_es.pipeline.factory import choose_extractor
from memory_es.pipeline.runner import Runner
from memory_es.pipeline.scheduler import Scheduler
from memory_es.projections.tables import project
from memory_es.search import SearchService
from memory_es.search.indexes import IndexCache
from memory_es.search.terms import forget_words
from memory_es.settings import Settings
from memory_es.store.feed import sequencer
from memory_es.store.feed.consumer import HeadConsumer
from memory_es.store.feed.watcher import FeedWatcher
from memory_es.store.log.heads import Head
from memory_es.store.log.transaction import Origin
from memory_es.store.postgres import migrate
from memory_es.store.postgres.database import Database
from memory_es.store.postgres.embedded import EmbeddedPostgres, open_postgres
from memory_es.store.scrubbing.scrub import keep_scrubbing
from memory_es.store.store import Clock, Store
from memory_es.store.tasks import Tasks
from memory_es.webhooks import registry
from memory_es.webhooks.sender import WebhookSender


def postgres(
    settings: Settings, data_dir: DataDir
) -> AbstractContextManager[tuple[str, EmbeddedPostgres | None]]:
    url = settings.database_url
    return open_postgres(url.get_secret_value() if url else "", data_dir)


@asynccontextmanager
async def open_program(
    settings: Settings,
    data_dir: DataDir,
    *,
    background: bool,
    sets_rules: bool,
    runs: bool = True,
    clock: Clock = lambda: datetime.now(UTC),
    extractor: Extractor | None = None,
) -> AsyncIterator[Services]:
    """With `background`, timers fire and files follow the log; else files are written at the end.

    Without `runs`, timers, retention and webhooks are left to other processes.
    With `sets_rules`, these settings become the logged ones, which all processes obey.
    """
    async with AsyncExitStack() as stack:
        conninfo, embedded = stack.enter_context(postgres(settings, data_dir))
        db = Database(migrate.prepare(conninfo), embedded.cluster if embedded else None)
        await db.open()
        stack.push_async_callback(db.close)
        store = Store(db, project, clock)
        stack.push_async_callback(store.close)
        receipts = ReceiptKeeper(store, ReceiptFolder(data_dir.receipts), data_dir.erasure_key())
        store.writer.arrears = receipts
        store.cache.on_forget.append(lexicon.look_up.cache_clear)
        store.cache.on_forget.append(forget_words)
        await store.log_rules(Origin("settings", "start"), settings.rules, replace=sets_rules)
        if sets_rules:
            await registry.configure(store, settings.webhook)

        secrets = [data_dir.admin_key()]
        secrets += [settings.api_key.get_secret_value()] if settings.api_key else []
        always_mask([*secrets, *_provider_keys(settings)])
        indexes = IndexCache(db, settings.recall.max_index_megabytes)
        services = Services(
            settings=settings,
            data_dir=data_dir,
            store=store,
            runner=Runner(store, settings, extractor or choose_extractor(settings), indexes),
            mirror=Mirror(store, MirrorStorage(settings.storage, data_dir, db), write_saved_file),
            indexes=indexes,
            search=SearchService(store, settings, indexes),
            receipts=receipts,
            tasks=Tasks(),
            admin_digests=frozenset(map(keys.digest, secrets)),
            started_at=clock(),
        )
        stack.push_async_callback(services.search.close)
        stack.push_async_callback(services.mirror.close)
        await stack.enter_async_context(
            _in_background(services, embedded, runs) if background else _files_at_the_end(services)
        )
        stack.push_async_callback(services.tasks.close)
        await receipts.honour_all_if_possible()
        yield services


def _provider_keys(settings: Settings) -> list[str]:
    given = [settings.llm.api_key, settings.embedding.api_key]
    given += [settings.proxy.openai_api_key, settings.proxy.anthropic_api_key]
    given += [settings.storage.secret_access_key, settings.storage.session_token]
    given += [settings.webhook.secret]
    return [key.get_secret_value().strip() for key in given if key]


@asynccontextmanager
async def _in_background(
    services: Services, embedded: EmbeddedPostgres | None, runs: bool
) -> AsyncIterator[None]:
    async def recover() -> None:
        if embedded:
            await asyncio.to_thread(embedded.ensure_running)

    async def hand_back_runs() -> None:
        await services.stopping.wait()  # and not for the last request, which may take long
        await scheduler.close()

    async def update_caches(heads: list[Head]) -> None:
        for head in heads:
            services.store.cache.forget_older(head.profile.id, head.generation)
        await services.search.notice(heads)

    async def plan_runs(heads: list[Head]) -> None:
        await services.mirror.register(heads)  # no run before the edits on disk are taken in
        await scheduler.plan(heads)

    def after_a_restore() -> None:
        services.tasks.spawn(services.receipts.honour_all_if_possible())

    services.store.heads.on_restore.append(after_a_restore)
    await services.mirror.start()
    scheduler = Scheduler(services.store, services.runner)
    listeners = {"files": services.mirror.notice, "caches": update_caches}
    watcher = FeedWatcher(services.store)
    if runs:
        listeners["scheduler"] = plan_runs
        scheduler.start()
        services.tasks.spawn(hand_back_runs())
        services.tasks.spawn(keep_sweeping(services.store, services.settings))
        days = services.settings.retention.injection_days
        services.tasks.spawn(keep_expiring(services.store, days))
        if embedded:
            services.tasks.spawn(keep_scrubbing(services.store, embedded))
        services.tasks.spawn(WebhookSender(services.store, services.tasks).run(watcher))
    services.tasks.spawn(watcher.run(recover))
    for name, listener in listeners.items():
        services.tasks.spawn(HeadConsumer(services.store, name, listener).run(watcher))
    services.tasks.spawn(services.search.run())
    try:
        yield
    finally:
        await scheduler.close()


@asynccontextmanager
async def _files_at_the_end(services: Services) -> AsyncIterator[None]:
    consumer = HeadConsumer(services.store, "files", services.mirror.notice)
    await consumer.skip_to_end()
    yield
    await sequencer.advance(services.store.db)
    await consumer.catch_up()
    await services.mirror.catch_up()
