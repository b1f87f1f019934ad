import pytest

from tests.support.extractors import Literal


@pytest.fixture
def extractor():
    return Literal()


@pytest.fixture
async def literal(start, extractor):
    """A program whose runs give foreseeable results."""
    return await start(extractor=extractor)
