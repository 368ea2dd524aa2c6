from stream_fim.baskets.batch import NO_TIME
from stream_fim.kafka.worker.timekeeper import PATIENCE_MS, Position, Timekeeper
from stream_fim.settings.stream import StreamSettings
from stream_fim.windows.jumps import Pace

DAY_MS = 86_400_000


def read_to(offset, time_ms, **fields):
    return Position(offset, time_ms, time_ms, **fields)


def keeper(*positions):
    keeper = Timekeeper(StreamSettings(window="10m", slide="1m").shape(True), len(positions))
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


def test_a_block_is_due_by_the_feeds_own_delay_and_history_at_any_moment():
    assert keeper(read_to(5, 900, lead_ms=-60_000)).due_ms(DAY_MS) == DAY_MS + 60_000
    assert keeper(read_to(5, 900)).due_ms(DAY_MS) == NO_TIME


def test_a_fast_clock_hurries_only_its_own_partition_and_a_slow_one_delays_none():
    time = keeper(read_to(5, 900, lead_ms=5000), read_to(5, 400, lead_ms=-9000), Position(0))
    assert [DAY_MS - time.due_ms(DAY_MS, partition) for partition in range(3)] == [5000, 0, 0]


def holding(*times):
    return read_to(5, 900, held_times=times, pace=Pace(first_ms=-DAY_MS, records=1000))


def test_the_feed_bears_out_a_silent_partitions_basket_and_time_does_not_pass_it():
    time = keeper(read_to(5, 2 * DAY_MS), holding(DAY_MS))
    assert not time.outlook(1).confirms
    assert wait(time, 5, 5) == DAY_MS
    assert time.outlook(1).reach_ms == 2 * DAY_MS


def test_a_few_wrong_dates_on_different_partitions_do_not_bear_each_other_out():
    time = keeper(*(holding(DAY_MS, DAY_MS) for _ in range(3)))
    assert wait(time, 5, 5, 5) == 900
    assert not any(time.outlook(partition).confirms for partition in range(3))


def test_a_real_gap_is_followed_though_no_partition_alone_can_tell():
    time = keeper(*(holding(*range(DAY_MS, DAY_MS + 4)) for _ in range(3)))
    wait(time, 5, 5, 5)
    assert time.outlook(0).reach_ms == DAY_MS + 3


def test_a_partition_with_only_kafka_timestamps_does_not_lead_history():
    time = keeper(read_to(5, 900, is_history=True), read_to(5, 10**9, lead_ms=0))
    assert wait(time, 5, 5, since=10**9) == 900
