"""Checks that queues with one input divide its rows among them, and neither lose nor copy any."""

from __future__ import annotations

import concurrent.futures
from collections.abc import Iterator, Sequence

from tf1compat._compiler.frontend.network import Network
from tf1compat._graph import ops
from tf1compat._migrate.check.fetching import Watcher
from tf1compat._migrate.check.findings import Finding, NewPipelineFailed
from tf1compat._migrate.check.samples import Element, count_rows
from tf1compat._migrate.check.script.consumers import Consumer
from tf1compat._migrate.check.script.sides import OnQueues, OnTfData, Part, Stop

_ASPECT = "sharing"


def compare_sharing(
    stop: Stop, network: Network, consumers: Sequence[Consumer], limit: int, watch: Watcher
) -> Finding:
    """Reads all the consumers at once, and compares how many rows they get between them.

    Chance decides which queue gets a row. So the sum is fixed only where the input ends, and each
    queue would get all of it if it ran alone.
    """
    names = " and ".join(f"'{ops.display_name(consumer.queue)}'" for consumer in consumers)
    unknown = Finding(_ASPECT, "unknown", f"{names} share an input, and each was read alone")
    alone: list[list[int]] = []
    for consumer in consumers:
        old = OnQueues(Part(stop, network, [consumer]), watch)
        batches = None if old.info.endless else _batch_sizes(old, limit)
        if not batches:
            return unknown
        alone += batches
    # Each queue may be left with less than a batch.
    slack = sum(max(sizes, default=1) - 1 for sizes in alone)
    totals = list(map(sum, alone))
    if max(totals) - min(totals) > slack:
        return unknown

    part = Part(stop, network, consumers)
    old = OnQueues(part, watch)
    before = _total(old, limit)
    if before is None or abs(before - max(totals)) > slack:
        return unknown
    try:
        after = _total(OnTfData(part, old.info, watch), limit)
    except NewPipelineFailed as error:
        return Finding(_ASPECT, "different", f"with {names} read together, new raised {error}")
    count = f"more than {limit}" if after is None else after
    detail = f"{names} get {before} rows between them in old, {count} in new"
    is_same = after is not None and abs(after - before) <= slack
    return Finding(_ASPECT, "same" if is_same else "different", detail)


def _total(side: OnQueues | OnTfData, limit: int) -> int | None:
    batches = _batch_sizes(side, limit)
    return None if batches is None else sum(map(sum, batches))


def _batch_sizes(side: OnQueues | OnTfData, limit: int) -> list[list[int]] | None:
    """The size of each consumer's elements. None if one of them goes on beyond the limit."""

    def drain(elements: Iterator[Element]) -> list[int] | None:
        sizes, rows = [], 0
        for element in elements:
            sizes.append(count_rows(element, side.info))
            if (rows := rows + sizes[-1]) > limit:
                return None
        return sizes

    with side.streams() as streams, concurrent.futures.ThreadPoolExecutor(len(streams)) as pool:
        found = list(pool.map(drain, streams))
    return None if None in found else [sizes or [] for sizes in found]
