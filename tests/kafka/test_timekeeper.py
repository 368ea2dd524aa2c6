from stream_fim.baskets.batch import NO_TIME
from stream_fim.kafka.timekeeper import PATIENCE_MS, Position, Timekeeper

WINDOW_MS = 600_000


def read_to(offset, time_ms, **fields):
    return Position(offset, time_ms, time_ms, **fields)


def keeper(*positions):
    keeper = Timekeeper(WINDOW_MS, len(positions))
    keeper.positions.update(enumerate(positions))
    return keeper


def wait(keeper, *ends, since=0):
    for now in range(since, since + 2 * PATIENCE_MS, 500):
        keeper.survey(dict(enumerate(ends)), now)
    return keeper.time_ms()


def test_time_follows_the_slowest_partition():
    time = keeper(read_to(5, 900), read_to(5, 400))
    assert time.time_ms() == 400
    assert time.outlook(1).limit_ms == 900


def test_a_partition_that_is_never_written_holds_time_back_only_for_a_while():
    time = keeper(read_to(5, 900), Position(0))
    time.survey({0: 5, 1: 0}, 0)
    assert time.time_ms() == NO_TIME
    assert wait(time, 5, 0) == 900


def test_a_partition_with_unread_records_is_never_idle():
    assert wait(keeper(read_to(5, 900), read_to(5, 400)), 5, 6) == 400
    assert wait(keeper(read_to(5, 900), Position()), 5, 1) == NO_TIME


def test_a_slow_feed_that_keeps_coming_is_not_idle_though_it_is_always_read():
    time = keeper(read_to(5, 900), Position(0))
    for step in range(1, 20):
        time.positions[1] = read_to(step, step)
        time.survey({0: 5, 1: step}, 500 * step)
    assert time.time_ms() == 19


def test_a_partition_that_keeps_bringing_only_rubbish_is_idle():
    time = keeper(read_to(5, 900), Position(0))
    for step in range(1, 20):
        time.positions[1] = Position(step - 1)
        time.survey({0: 5, 1: step}, 500 * step)
    assert time.time_ms() == 900


def test_an_idle_partition_gets_a_while_again_when_the_feed_resumes():
    time = keeper(read_to(5, 900), Position(0))
    wait(time, 5, 0)
    time.positions[0] = read_to(9, 5000)
    time.survey({0: 9, 1: 0}, 2 * PATIENCE_MS)
    assert time.time_ms() == 900


def test_the_wall_clock_moves_a_silent_live_feed_on_at_the_feeds_own_delay():
    now = 10**9
    time = wait(keeper(read_to(5, 900, lead_ms=-60_000)), 5, since=now)
    assert now - 60_000 <= time <= now - 60_000 + PATIENCE_MS


def test_the_wall_clock_moves_neither_history_nor_a_backlog():
    assert wait(keeper(read_to(5, 900)), 5, since=10**9) == 900
    assert wait(keeper(read_to(5, 900, lead_ms=0)), 6, since=10**9) == 900


def test_other_partitions_confirm_a_held_basket_only_if_they_are_near_it():
    near = keeper(read_to(5, 900), Position(1, held_ms=900 + WINDOW_MS))
    far = keeper(read_to(5, 900), Position(1, held_ms=901 + WINDOW_MS))
    assert near.outlook(1).confirms
    assert wait(near, 5, 1) == NO_TIME
    assert not far.outlook(1).confirms
    assert wait(far, 5, 1) == 900
