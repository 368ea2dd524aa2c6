import pytest

from stream_fim.oneshot.patterns import ALGORITHMS


@pytest.fixture(params=["auto", *ALGORITHMS])
def algorithm(request):
    return request.param
