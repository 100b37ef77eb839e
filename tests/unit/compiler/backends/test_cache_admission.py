"""Each key gets memory once, however many threads ask for it."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tf1compat._compiler.backends.cache_admission import Admission
from tf1compat._diagnostics import cache_usage

# Far more than the entries of earlier tests, which may be released at any time.
SIZE = 2**40


@pytest.fixture(autouse=True)
def _fresh_usage(monkeypatch):
    monkeypatch.setattr(cache_usage, "_usage", cache_usage.Usage())
    yield
    cache_usage.current()  # Counts this test's releases before the real figures are back.


def test_threads_that_miss_the_same_keys_reserve_each_once(monkeypatch):
    def slow_reserve(size, limit, reserve=cache_usage.reserve):
        time.sleep(0.005)
        return reserve(size, limit)

    monkeypatch.setattr(cache_usage, "reserve", slow_reserve)
    admission = Admission(3 * SIZE)
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(admission.decide, sorted([7, 8, 9] * 4), [SIZE] * 12))
    assert sorted(number for number, _, _ in answers) == [0] * 9 + [1, 2, 3]
    assert not any(pause for _, _, pause in answers)
    assert not cache_usage.current().is_full


def test_a_key_whose_entry_was_dropped_is_admitted_again():
    admission = Admission(SIZE)
    number, ticket, _ = admission.decide(7, SIZE)
    assert number and not admission.decide(7, SIZE)[0]
    del ticket
    assert admission.decide(7, SIZE)[0]


def test_a_key_that_did_not_fit_is_admitted_once_there_is_room():
    admission = Admission(SIZE)
    _, ticket, _ = admission.decide(7, SIZE)
    number, _, pause = admission.decide(8, SIZE)
    assert not number and pause
    del ticket
    assert admission.decide(8, SIZE)[0]
