"""Embeddings from an OpenAI-compatible endpoint."""

import asyncio
from collections.abc import Sequence

import httpx2
import msgspec

from memory_es.search.models import InputRefused, ModelFailure
from memory_es.settings.search import EmbeddingSettings

MAX_WAIT_SECONDS = 3600


class _Item(msgspec.Struct):
    embedding: list[float]
    index: int = 0


class _Answer(msgspec.Struct):
    data: list[_Item]


class Endpoint:
    def __init__(self, settings: EmbeddingSettings) -> None:
        self.name = str(settings.model)
        url = httpx2.URL(str(settings.base_url))
        path = url.path.rstrip("/").removesuffix("/embeddings")
        self._url = url.copy_with(path=f"{path}/embeddings")
        self._seconds = settings.timeout_ms / 1000
        self._fields: dict[str, object] = {"model": self.name}
        if settings.dimensions and settings.send_dimensions:
            self._fields["dimensions"] = settings.dimensions
        key = settings.api_key.get_secret_value().strip() if settings.api_key else ""
        headers = {b"authorization": f"Bearer {key}".encode()} if key else {}
        is_local = url.host in ("localhost", "127.0.0.1", "::1")  # which no proxy can reach
        self._http = httpx2.AsyncClient(headers=headers, timeout=None, trust_env=not is_local)

    async def close(self) -> None:
        await self._http.aclose()

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        try:
            async with asyncio.timeout(self._seconds):
                response = await self._http.post(self._url, json=self._fields | {"input": texts})
        except httpx2.HTTPError as error:
            raise ModelFailure(f"cannot reach the endpoint ({type(error).__name__})") from None
        if not response.is_success:
            wait, status = response.headers.get("retry-after", ""), response.status_code
            # Some servers answer 500 to a text that is too long for them.
            kind = InputRefused if status in (400, 413, 422, 500) else ModelFailure
            seconds = min(float(wait), MAX_WAIT_SECONDS) if wait.isdecimal() else 0
            raise kind(f"the endpoint answers HTTP {status}", seconds)
        try:
            items = msgspec.json.decode(response.content, type=_Answer).data
        except msgspec.DecodeError:
            raise ModelFailure("the endpoint's answer holds no embeddings") from None
        return [item.embedding for item in sorted(items, key=lambda item: item.index)]
