import threading
import time

import pytest

from irls.support.cancellation import stop_if_cancelled
from irls.support.parallel import in_order


def test_work_overlaps_and_its_results_keep_their_order():
    second_is_done = threading.Event()

    def work(number):
        if number == 0:
            assert second_is_done.wait(10)
        second_is_done.set()
        return number

    assert list(in_order(work, range(500), 2)) == list(range(500))


def test_a_failure_of_the_items_comes_after_the_results_so_far():
    def items():
        yield 0.05
        raise OSError

    results = in_order(time.sleep, items(), 2)
    assert next(results) is None
    with pytest.raises(OSError):  # noqa: PT011
        next(results)


def test_closing_cancels_what_is_under_way():
    running = set()

    def work(number):
        running.add(number)
        try:
            while number:
                stop_if_cancelled()
                time.sleep(0.001)
        finally:
            running.remove(number)

    results = in_order(work, range(9), 2)
    next(results)
    results.close()
    assert not running
