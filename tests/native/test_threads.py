"""The helper thread, with Python functions standing in for kernels."""

from threading import Event

import pytest

from stream_fim.native.threads import Shared, next_task, stop

pytestmark = pytest.mark.usefixtures("as_if_large")


def take_tasks(board, is_helper, tasks, taken):
    while (task := next_task(board)) < tasks:
        taken.append((task, is_helper))


def test_each_task_is_done_once():
    taken = []
    assert Shared(take_tasks, 20_000, taken, worthwhile=True).finish()
    assert sorted(task for task, _ in taken) == list(range(20_000))


def test_a_busy_helper_holds_nobody_up_and_later_leaves_the_run_alone():
    started, released, taken = Event(), Event(), []

    def hold(_, is_helper):
        if is_helper:
            started.set()
            released.wait()

    with Shared(hold, worthwhile=True):
        started.wait()
        Shared(take_tasks, 3, taken, worthwhile=True).finish()
        released.set()
    started.clear()
    with Shared(hold, worthwhile=True):
        started.wait()  # So the helper has been past the finished run.
    assert taken == [(0, False), (1, False), (2, False)]


def test_the_helpers_error_reaches_the_caller():
    started = Event()

    def fail(_, is_helper):
        if is_helper:
            started.set()
            raise MemoryError

    with pytest.raises(MemoryError), Shared(fail, worthwhile=True):
        started.wait()


def test_no_task_is_handed_out_after_a_stop():
    taken = []

    def give_up(board, is_helper):
        stop(board)
        take_tasks(board, is_helper, 3, taken)

    assert not Shared(give_up).finish()
    assert taken == []
