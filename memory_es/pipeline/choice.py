"""Which extractor the settings ask for."""

from memory_es.pipeline.builtin import BuiltinExtractor
from memory_es.pipeline.extractor import Extractor
from memory_es.settings import Settings


def choose_extractor(settings: Settings) -> Extractor:
    return BuiltinExtractor()
