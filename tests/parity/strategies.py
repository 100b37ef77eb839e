"""Draws networks, scripts and engines, leaving out the combinations whose rows are arbitrary."""

from dataclasses import replace

from hypothesis import strategies as st

from tests.parity.comparison import has_racy_fault, is_ordered, without_drops
from tests.parity.networks import FILE_FAULTS, Fault, Link, Network, Source
from tests.parity.scripts import Script
from tests.parity.steps import FAILING_STEPS, STEPS


def one_of(*values):
    """A value that is listed twice is twice as likely."""
    return st.sampled_from(values)


def tuples(elements, least, most):
    return st.lists(elements, min_size=least, max_size=most).map(tuple)


@st.composite
def sources(draw):
    padding = draw(one_of(*[0] * 10, 70_000, 1_100_000))
    kind = draw(one_of("range", "slices", "text", "text", "records", "records", "fixed", "whole"))
    lengths = draw(tuples(one_of(3, 0, 1, 2) if padding else one_of(3, 0, 1, 2, 7, 7, 40), 1, 3))
    return Source(
        kind,
        lengths if any(lengths) else (*lengths, 1),
        epochs=draw(one_of(1, 1, 2, 3)),
        shuffle=draw(st.booleans()),
        seed=draw(one_of(None, 1, 2, 3)),
        capacity=draw(one_of(32, 1, 2, 5)),
        padding=padding,
    )


@st.composite
def links(draw):
    queue = draw(one_of("batch", "shuffle", "shuffle", "padded", "maybe", "plain"))
    return Link(
        queue,
        steps=draw(tuples(one_of(*STEPS), 0, 2)),
        threads=draw(one_of(1, 1, 1, 3)),
        branches=1 if queue == "maybe" else draw(one_of(1, 1, 1, 1, 2)),
        alike=draw(st.booleans()),
        size=draw(st.integers(1, 5)),
        capacity=draw(one_of(32, 1, 2, 5, 200, 5000)),
        minimum=draw(one_of(0, 3, 40)) if queue == "shuffle" else 0,
        drops=draw(one_of(False, False, True)),
    )


@st.composite
def networks(draw):
    source = draw(sources())
    first, *rest = [draw(links()) for _ in range(draw(one_of(1, 1, 1, 1, 2, 2, 3)))]
    layout, fault = draw(one_of(*["chain"] * 4, "zip", "join", "two_outputs", "rebatch")), None
    if draw(one_of(False, False, False, True, True)):
        kind = draw(one_of(*FILE_FAULTS[source.kind] * 2, *FAILING_STEPS))
        link = draw(st.integers(0, len(rest))) if kind in FAILING_STEPS else 0
        fault = Fault(kind, draw(one_of(*(id for ids in source.ids for id in ids))), link)
    network = Network(source, (first, *rest), rebatch=layout == "rebatch", fault=fault)
    if layout == "zip":
        # Threads would pair the rows by chance, and an end could race with the error.
        second = replace(draw(sources()), seed=4)
        return replace(
            network,
            source=replace(source, seed=source.seed or 5),
            links=(replace(first, threads=1, branches=1), *rest),
            zipped=replace(second, epochs=None) if fault else second,
        )
    if layout == "join":
        first = replace(first, queue=first.queue.replace("maybe", "batch"), branches=2)
        return replace(network, links=(first, *rest), joined=draw(sources()))
    return replace(network, outputs=2 if layout == "two_outputs" else 1)


@st.composite
def scripts(draw, network):
    # More epochs would change the pairs of a zip, and a fault ends the first epoch.
    resets = [] if network.zipped or network.fault else ["reset"] * 2
    action = draw(one_of(None, None, None, None, "stop", "save", "close", "size", *resets))
    if action is None:
        return Script()
    on_source = action in ("close", "size") and draw(one_of(False, False, True))
    return Script(action, draw(one_of(1, 0, 2, 3, 7, 20, 1000)), draw(st.booleans()), on_source)


@st.composite
def examples(draw):
    """Arguments for `compare`. Stock queues take a share, which tests the comparison itself."""
    network = draw(networks())
    script = draw(scripts(network))
    if not _may_drop(network, script):
        network = without_drops(network)
    # The cache leaves a plan without costly ops as it is.
    engines = [("passes",), ("cache",), ("small_cache",)] * 2 + [("no_passes",)] * 2
    return network, script, draw(one_of(*engines, ("passes", "no_passes"), ("passes", "queues")))


def _may_drop(network, script):
    """Whether the comparison can allow for the rows that short batches take with them."""
    if script.action == "reset" or (network.fault and network.fault.link > 0):
        return False
    return is_ordered(network) or has_racy_fault(network) or script.action in ("stop", "close")
