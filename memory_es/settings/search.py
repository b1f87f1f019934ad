"""Search and recall."""

from typing import Annotated

from pydantic import Field

from memory_es.settings.section import Section

Budget = Annotated[int, Field(ge=300, le=200_000)]


class RecallSettings(Section):
    max_results: Annotated[int, Field(ge=1, le=100)] = 5
    budget_chars: Budget = 6000
    max_index_megabytes: Annotated[float, Field(gt=0)] = 256


class EmbeddingSettings(Section):
    pass
