"""How long things are kept."""

from memory_es.settings.section import Section


class CaptureSettings(Section):
    pass


class RetentionSettings(Section):
    pass
