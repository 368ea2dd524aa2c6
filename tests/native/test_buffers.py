import numpy as np

from stream_fim.native.buffers import reserved


def test_a_pool_keeps_its_rows_and_gains_zeros_however_it_grows():
    pool, filled = np.zeros(0, np.int64), 0
    for size in (10, 1_000, 40_000, 600_000, 5_000_000):
        pool = reserved(pool, size)
        assert len(pool) >= size
        assert (pool[:filled] == np.arange(filled)).all()
        assert not pool[filled:size].any()
        pool[:size], filled = np.arange(size), size


def test_an_array_that_was_outgrown_can_still_be_read():
    old = reserved(np.zeros(0, np.int64), 5_000_000)
    old[-1] = 7
    new = reserved(old, len(old) + 1)
    assert new[len(old) - 1] == 7
    assert old[-1] in (0, 7)
    assert not np.shares_memory(old, new)
