"""Search and recall."""

from memory_es.settings.section import Section


class RecallSettings(Section):
    pass


class EmbeddingSettings(Section):
    pass
