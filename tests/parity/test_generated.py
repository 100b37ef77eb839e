"""Random queue networks and scripts, on stock runners and on tf.data.

For a long search: TF1COMPAT_EXAMPLES=2000 TF1COMPAT_SEED=1 pytest -s tests/parity/test_generated.py
Each seed gives other networks. A failure prints as a call of `comparison.compare` that repeats it.
"""

import itertools
import os
import time

import pytest
from hypothesis import HealthCheck, Phase, given, seed, settings

from tests.parity.comparison import compare
from tests.parity.networks import Fault, Link, Network, Source
from tests.parity.scripts import Script
from tests.parity.strategies import examples
from tf1compat._diagnostics import cache_usage

COUNT = int(os.environ.get("TF1COMPAT_EXAMPLES", "16"))
SEED = int(os.environ.get("TF1COMPAT_SEED", "0"))


def draw_example(number):
    """One run of Hypothesis for each, because a long run mostly varies its earlier examples."""
    drawn = []

    @seed(f"{SEED}/{number}")
    @settings(
        max_examples=2,  # The first is always the simplest.
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(examples())
    def collect(example):
        drawn.append(example)

    collect()
    return drawn[-1]


def different_examples():
    networks = set()
    for example in map(draw_example, itertools.count()):
        if example[0] not in networks:
            networks.add(example[0])
            yield example


def test_any_script_gets_the_same_rows_on_tf_data():
    failures, start = [], time.process_time()
    for count, example in enumerate(itertools.islice(different_examples(), COUNT), 1):
        try:
            compare(*example)
        except Exception as error:
            failures.append(f"compare{example}\n    {error!r:.500}")
            print(failures[-1], flush=True)
        if count % 20 == 0 or count == COUNT:
            seconds = time.process_time() - start
            print(f"{count} networks, {len(failures)} failed, {seconds:.0f} CPU s", flush=True)
    if failures:
        pytest.fail("\n".join(failures), pytrace=False)


@pytest.mark.parametrize(
    ("kind", "fault", "action"),
    [("whole", None, "reset"), ("text", Fault("assert", 2), None)],
)
def test_a_network_with_costly_work_gets_the_same_rows_from_the_cache(kind, fault, action):
    source = Source(kind, lengths=(3, 2), epochs=3, shuffle=True, seed=1)
    network = Network(source, (Link(steps=("resized", "cond"), size=2),), fault=fault)
    stored = cache_usage.current().entries
    compare(network, Script(action, 2), ["cache"])
    assert cache_usage.current().entries > stored


def test_all_consumers_of_a_shared_join_meet_its_end():
    """A parallel interleave wakes only one. Whether another is waiting depends on timing."""
    links = (
        Link(queue="maybe", threads=3, alike=False, size=4, capacity=2),
        Link(queue="plain", branches=2, alike=False, size=3, capacity=1),
        Link(queue="padded", branches=2, alike=False, size=5, capacity=5000),
    )
    compare(Network(Source(kind="records"), links), Script(), ["passes"] * 5)
