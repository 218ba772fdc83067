"""Callers' thread settings survive, however their calls overlap."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import permutations

import numpy  # noqa: F401  (loads a BLAS)
import pytest
import torch
from threadpoolctl import threadpool_info, threadpool_limits

from sas_fidelity.runtime.parallel import Held, parallel_map

one_torch_thread = Held(torch.get_num_threads, torch.set_num_threads, 1, per_thread=True)


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


@pytest.mark.parametrize("leaving", list(permutations(range(3))))
def test_blas_keeps_one_thread_until_the_last_map_ends_and_then_has_the_callers_setting(leaving):
    inside, may_leave = threading.Semaphore(0), [threading.Event() for _ in leaving]

    def work(caller):
        inside.release()
        may_leave[caller].wait(10)
        return blas_threads()

    with threadpool_limits(3, "blas"), ThreadPoolExecutor(3) as callers:
        maps = []
        for caller in range(3):
            maps.append(callers.submit(parallel_map, work, [caller]))
            inside.acquire()
        for caller in leaving:
            may_leave[caller].set()
            assert maps[caller].result() == [{1}]
        assert blas_threads() == {3}


@pytest.mark.parametrize("leaving", [(0, 1), (1, 0)])
def test_torch_is_restored_in_each_callers_own_thread_while_the_others_workers_keep_one(leaving):
    def threads_after_a_guard_of_its_own(_):
        with one_torch_thread():
            pass
        return torch.get_num_threads()

    before = torch.get_num_threads()
    torch.set_num_threads(3)
    with ThreadPoolExecutor(1) as a, ThreadPoolExecutor(1) as b, ThreadPoolExecutor(1) as newcomer:
        callers = [(a, ExitStack()), (b, ExitStack())]
        for thread, stack in callers:
            thread.submit(stack.enter_context, one_torch_thread()).result()
        (first, first_stack), (last, last_stack) = (callers[n] for n in leaving)
        first.submit(first_stack.close).result()
        meanwhile = [thread.submit(torch.get_num_threads).result() for thread in (first, last)]
        workers = last.submit(parallel_map, threads_after_a_guard_of_its_own, range(4)).result()
        last.submit(last_stack.close).result()
        after = [thread.submit(torch.get_num_threads).result() for thread in (first, last, newcomer)]
    torch.set_num_threads(before)
    assert (meanwhile, workers, after) == ([3, 1], [1] * 4, [3] * 3)
