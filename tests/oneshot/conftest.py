import pytest

from stream_fim.oneshot.answer import ALGORITHMS


@pytest.fixture(params=["auto", *ALGORITHMS])
def algorithm(request):
    return request.param
