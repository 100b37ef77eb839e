"""Compares a script's outcome with that on stock queues, in ways that no timing can change.

Where TF1 has one result, the outcome must equal it. Where a stop or an error races with the
runners, the outcome is held against the whole input, as stock queues give it undisturbed.
"""

import contextlib
from collections import Counter
from dataclasses import replace

import tensorflow as tf

from tests.parity import networks, scripts
from tests.parity.harness import ops_run
from tests.parity.scripts import Script
from tf1compat import _config
from tf1compat._diagnostics import report
from tf1compat._graph import ops

ENGINES = {
    "passes": {"engine": "data", "optimize": True},
    "no_passes": {"engine": "data", "optimize": False},
    "cache": {"engine": "data", "optimize": True, "cache": 2**26},
    "small_cache": {"engine": "data", "optimize": True, "cache": 2**13},
    "queues": {"engine": "queues"},
}
ERRORS = {
    "bad_record": "InvalidArgumentError",
    "corrupt": "DataLossError",
    "cut": "DataLossError",
    "missing_file": "NotFoundError",
    "py_func": "UnknownError",
    "assert": "InvalidArgumentError",
    "index": "InvalidArgumentError",
}


def compare(network, script, engines):
    """Raises AssertionError if the script can tell one of the engines from stock queues."""
    is_racy = script.action in ("stop", "close", "reset") or has_racy_fault(network)
    if is_racy:
        expected = _run(without_drops(network), Script(), "queues", healthy=True)
    else:
        expected = _run(network, Script(), "queues")
    error = network.fault and ERRORS[network.fault.kind]
    _equal("stock loop", expected.loop, {"OutOfRangeError"})
    _equal("stock join", expected.join, None if is_racy else error)
    for engine in engines:
        outcome = _run(network, script, engine)
        _equal(f"{engine}: loop", outcome.loop, expected.loop)
        errors = {error}
        if script.action in ("stop", "close"):
            errors |= {None, "CancelledError" if script.action == "close" else None}
        assert outcome.join in errors, f"{engine}: join raised {outcome.join}, not {errors}"
        if not network.links[-1].drops:
            assert len(outcome.rows) >= outcome.promised, f"{engine}: size() counted lost rows"
        if not is_racy:
            _check_same_rows(engine, network, outcome, expected)
        elif script.action == "reset":
            _check_whole_epochs(engine, network, outcome, expected)
        else:
            _check_part_of_input(engine, network, script, outcome, expected)


def without_drops(network):
    return replace(network, links=tuple(replace(link, drops=False) for link in network.links))


def _has_one_thread(network, links):
    return not network.joined and all(link.threads == link.branches == 1 for link in links)


def is_ordered(network, links=None):
    """Whether rows leave these first links, or the whole network, in one order."""
    if links is None:
        return network.outputs == 1 and is_ordered(network, network.links)
    is_seeded = not network.source.shuffle or network.source.seed is not None
    shuffles = any(link.queue == "shuffle" for link in links)
    return is_seeded and not shuffles and _has_one_thread(network, links)


def has_racy_fault(network):
    """An error cancels every enqueue. That loses no row only if its thread is the last one."""
    *inner, last = network.links
    return bool(network.fault) and not (
        network.fault.link == len(inner)
        and is_ordered(network, inner)
        and _has_one_thread(network, [last])
        and network.outputs == 1
        and not network.rebatch
    )


def _check_same_rows(engine, network, outcome, expected):
    _same_multiset(engine, Counter(outcome.rows), Counter(expected.rows))
    if is_ordered(network):
        _equal(f"{engine}: batches", outcome.batches, expected.batches)
    elif network.outputs == 1:
        _equal(f"{engine}: sizes", *([len(b) for b in o.batches] for o in (outcome, expected)))


def _check_whole_epochs(engine, network, outcome, whole):
    """A reset repeats, for each source, the epochs that its producer had begun."""
    for index, source in enumerate(filter(None, [network.source, network.joined])):
        rows, once = (
            Counter(row for row in o.rows if row[0] // networks.SECOND_SOURCE == index)
            for o in (outcome, whole)
        )
        epochs = rows.total() * source.epochs // once.total() if once else source.epochs
        assert source.epochs <= epochs <= 2 * source.epochs, f"{engine}: {epochs} epochs"
        repeated = Counter({row: n // source.epochs * epochs for row, n in once.items()})
        _same_multiset(engine, rows, repeated)
    if is_ordered(network):
        _equal(f"{engine}: first rows", outcome.rows[: len(whole.rows)], whole.rows)


def _check_part_of_input(engine, network, script, outcome, whole):
    rows, fault = outcome.rows, network.fault
    extra = Counter(rows) - Counter(whole.rows)
    assert not extra, f"{engine}: rows changed, repeated or invented: {_brief(extra)}"
    if is_ordered(network):
        _equal(f"{engine}: first rows", rows, whole.rows[: len(rows)])
    ids = {row[0] for row in rows}
    if fault:
        assert fault.id not in ids, f"{engine}: the bad row was delivered"
    if not fault and network.outputs == 1:
        size = 3 if network.rebatch else network.links[-1].size
        dropped = sum(link.size - 1 for link in network.links if link.drops)
        least = min(script.step * size, len(whole.rows) - dropped)
        assert len(rows) >= least, f"{engine}: {len(rows)} rows, of at least {least}"
    elif fault and fault.link == 0 and script.action not in ("stop", "close"):
        lost = (_ids_before_fault(network) & {row[0] for row in whole.rows}) - ids
        assert len(lost) <= _rows_in_transit(network), f"{engine}: lost ids {_brief(sorted(lost))}"


def _ids_before_fault(network):
    """The records that have been read, whatever the timing, when the bad one is."""
    source, first, fault = network.source, network.links[0], network.fault
    if source.kind in ("range", "slices"):
        return set() if source.shuffle else set(range(fault.id))
    has_one_reader = first.branches == network.outputs == 1
    files = [
        ids for ids in source.ids if fault.id in ids or (has_one_reader and not source.shuffle)
    ]
    if fault.kind == "missing_file":
        files = [ids for ids in files if fault.id not in ids]
    return {id for ids in files for id in ids if id < fault.id}


def _rows_in_transit(network):
    """The most rows that can be on their way to the last queue, or dropped with a short batch."""
    *inner, last = network.links
    held = [2 * link.capacity + link.minimum + 2 * link.size for link in inner]
    if network.rebatch:
        held.append(network.outputs * (last.capacity + last.minimum + 2 * last.size))
    elif last.drops:
        held.append(network.outputs * (last.size - 1))
    threads = sum(link.threads * link.branches for link in network.links) * network.outputs
    return sum(held) + threads - 1


def _run(network, script, engine, healthy=False):
    report.clear()
    proof = contextlib.nullcontext() if engine == "queues" else _on_tf_data(script)
    with tf.Graph().as_default(), _config.override(**ENGINES[engine]), proof:
        return scripts.run(script, networks.build(network, healthy))


@contextlib.contextmanager
def _on_tf_data(script):
    """Fails unless tf.data carried the rows, or the script's action needs a real queue."""
    with ops_run() as types:
        yield
    reasons = {pipeline.reason.id for pipeline in report.pipelines() if pipeline.reason}
    if script.action in ("close", "size"):
        is_seen_at_start = script.on_source and not script.built_late
        allowed = {"queue-inspected" if is_seen_at_start else "real-queue-needed"}
        assert reasons <= allowed, f"real queues: {reasons}"
    else:
        assert not reasons, f"real queues: {reasons}"
    if not reasons:
        assert not [name for name in types if name.startswith(("QueueEnqueue", "ReaderRead"))]
        may_read_nothing = script.action in ("stop", "close") and script.step == 0
        assert ops.ITERATOR_READS & types or may_read_nothing


def _same_multiset(engine, rows, expected):
    lost, extra = expected - rows, rows - expected
    assert rows == expected, f"{engine}: lost {_brief(lost)}, and added {_brief(extra)}"


def _equal(subject, value, expected):
    assert value == expected, f"{subject}: {_brief(value)}, not {_brief(expected)}"


def _brief(value):
    return f"{value!r:.200}"
