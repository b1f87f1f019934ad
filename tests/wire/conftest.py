import pytest

from tests.support.extractors import Literal


@pytest.fixture
def extractor():
    return Literal()


@pytest.fixture
async def memory(start, extractor):
    return await start(extractor=extractor)
