"""Lets a TF2 program make objects whose `__init__` builds queues, which eager mode refuses."""

from __future__ import annotations

import functools
from types import FunctionType, ModuleType
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._migrate.reachable import Walk
from tf1compat._migrate.tf1_graph import tf1_call

_MARK = "tf1compat_has_graph"
_NEED_A_GRAPH = frozenset({
    "input_producer", "range_input_producer", "slice_input_producer", "string_input_producer",
    "FixedLengthRecordReader", "IdentityReader", "LMDBReader", "TextLineReader", "TFRecordReader",
    "WholeFileReader", "FIFOQueue", "PaddingFIFOQueue", "RandomShuffleQueue", "QueueRunner",
    "DatasetDataProvider", "parallel_read", "read_batch_examples", "read_batch_features",
    "batch_join", "shuffle_batch", "shuffle_batch_join", "maybe_batch", "maybe_shuffle_batch",
})  # fmt: skip


def give_graphs(module: ModuleType) -> None:
    """Makes each of the module's classes that builds queues do so in a TF1 graph of its own.

    That holds only in eager mode. Every other class stays as it is.
    """
    for owner in list(vars(module).values()):
        if issubclass(type(owner), type) and owner.__module__ == module.__name__:
            initialize = getattr(owner, "__init__", None)
            is_new = isinstance(initialize, FunctionType) and not has_graph(owner)
            if is_new and _builds_queues(owner):
                owner.__init__ = _in_a_graph(initialize)


def has_graph(owner: type[Any]) -> bool:
    """Whether `give_graphs` has found that the objects of a class hold queues."""
    return hasattr(owner.__init__, _MARK)


def _builds_queues(owner: type) -> bool:
    """Whether `__init__` spells a queue or a reader, itself or through the class's methods."""
    walk, visited = Walk(), set()
    names = {"__init__"}
    while names:
        for name in names:
            walk.visit([vars(base).get(name) for base in owner.__mro__])
        visited |= names
        names = walk.names - visited
    return bool(walk.names & _NEED_A_GRAPH) or walk.names >= {"train", "batch"}


def _in_a_graph(initialize: Any) -> Any:
    @functools.wraps(initialize)
    def __init__(*args: Any, **kwargs: Any) -> None:
        if not tf.executing_eagerly():
            return initialize(*args, **kwargs)
        with tf1_call(initialize, args, kwargs, is_last=False):
            return None

    vars(__init__)[_MARK] = True
    return __init__
