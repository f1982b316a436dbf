import threading
import time
from concurrent.futures import ThreadPoolExecutor

from irls.support.caches import Cache, cached_property, kept, kept_once


class Owner:
    def __init__(self):
        self.cache = Cache()


def test_a_result_is_kept_by_owner_function_and_keys():
    first, second = kept(lambda owner, key: object()), kept(lambda owner, key: object())
    one, other = Owner(), Owner()
    assert first(one, 1) is first(one, 1)
    assert len({first(one, 1), first(one, 2), first(other, 1), second(one, 1)}) == 4


def test_long_work_is_done_by_one_thread():
    runs, owner = [], Owner()

    @kept_once
    def slow(owner):
        runs.append(time.sleep(0.05))

    threads = [threading.Thread(target=slow, args=[owner]) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(runs) == 1


def test_a_property_keeps_no_thread_waiting_and_gives_all_one_result():
    all_inside = threading.Barrier(3, timeout=10)

    class Thing:
        @cached_property
        def part(self):
            all_inside.wait()
            return object()

    one, other = Thing(), Thing()
    with ThreadPoolExecutor(3) as pool:
        first, second, third = pool.map(lambda each: each.part, [one, one, other])
    assert first is second is one.part is not third
