"""The language model."""

from memory_es.settings.section import Section


class LlmSettings(Section):
    pass
