import threading

import pytest

from psi_tasks.core.patience import NoAnswerError, within


def test_work_that_ends_in_time_gives_its_result() -> None:
    assert within(5, lambda: 6 * 7) == 42


def test_the_works_own_timeout_is_not_taken_for_silence() -> None:
    def work() -> None:
        raise TimeoutError("the driver's")

    with pytest.raises(TimeoutError, match="the driver's") as caught:
        within(5, work)
    assert not isinstance(caught.value, NoAnswerError)


def test_work_that_does_not_end_is_left_in_a_thread_that_holds_up_no_exit() -> None:
    release, before = threading.Event(), set(threading.enumerate())
    with pytest.raises(NoAnswerError, match=r"no answer in 0\.05 s"):
        within(0.05, release.wait)
    (left,) = set(threading.enumerate()) - before
    release.set()
    assert left.daemon
