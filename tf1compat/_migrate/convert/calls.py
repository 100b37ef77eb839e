"""Recognises the calls that build a queue pipeline, and reads their arguments."""

from __future__ import annotations

import enum
import inspect
import re
from collections.abc import Collection, Sequence

import libcst as cst
import libcst.matchers as m
import tensorflow.compat.v1 as v1

from tf1compat._migrate.convert.source import Source
from tf1compat._migrate.convert.syntax import calls_in, code


class Role(enum.Enum):
    """What a call does in a queue pipeline."""

    PRODUCER = enum.auto()
    READER = enum.auto()
    READ = enum.auto()
    BATCHER = enum.auto()
    QUEUE = enum.auto()
    PREFETCHER = enum.auto()
    ENQUEUE = enum.auto()
    DEQUEUE = enum.auto()
    RUNNER = enum.auto()
    HELPER = enum.auto()  # A function of the same module that makes such calls.
    OTHER = enum.auto()  # Has to do with queues, and has no translation.


_FUNCTIONS = {
    Role.PRODUCER: "input_producer range_input_producer slice_input_producer string_input_producer",
    Role.READER: (
        "FixedLengthRecordReader IdentityReader TextLineReader TFRecordReader WholeFileReader"
    ),
    Role.BATCHER: "batch shuffle_batch",
    Role.QUEUE: "FIFOQueue PaddingFIFOQueue RandomShuffleQueue",
    Role.PREFETCHER: "prefetch_queue",
    Role.RUNNER: "QueueRunner add_queue_runner",
}
_METHODS = {
    Role.ENQUEUE: "enqueue enqueue_many",
    Role.DEQUEUE: "dequeue dequeue_many dequeue_up_to",
}
_PARAMETERS = {
    "read": "queue name",
    "read_up_to": "queue num_records name",
    "enqueue": "vals name",
    "enqueue_many": "vals name",
    "dequeue": "name",
    "dequeue_many": "n name",
    "dequeue_up_to": "n name",
    "prefetch_queue": "tensors capacity num_threads dynamic_pad shared_name name",
    "prefetch": "tensor_dict capacity",
}
_UNTRANSLATED = re.compile(
    r"(Batch|Priority)Queue|\w*DataProvider|\w*Session|LMDBReader|Supervisor|\w*batch_join|"
    r"maybe_\w*batch|bucket(_by_sequence_length)?|limit_epochs|parallel_read|placeholder\w*|"
    r"read_\w*batch_\w+|start_queue_runners"
)
_RANDOM = re.compile(r"random|truncated_normal|multinomial|sample_distorted|dropout")

Arguments = dict[str, cst.Arg]


class Calls:
    """Classifies the calls of one module."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._helpers: set[str] = set()
        self._readers: set[str] = set()
        for node in m.findall(source.module, m.Assign(value=m.Call())):
            assert isinstance(node, cst.Assign)
            if self.role(node.value) is Role.READER:
                self._readers.add(code(node.targets[0].target))
        while more := {n for n, f in source.functions.items() if self.among(f)} - self._helpers:
            self._helpers |= more

    def role(self, call: cst.CSTNode | None) -> Role | None:
        """What a call does in a pipeline; None for an ordinary call or any other node."""
        if not isinstance(call, cst.Call):
            return None
        full_name, name = self._source.full_name(call.func), self.name(call)
        if code(call.func) in self._helpers:
            return Role.HELPER
        if full_name.endswith("prefetcher.prefetch"):
            return Role.PREFETCHER
        if full_name.startswith(("tensorflow.", "tf_slim.")):
            if _UNTRANSLATED.fullmatch(name):
                return Role.OTHER
            return next((role for role, names in _FUNCTIONS.items() if name in names.split()), None)
        if name == "BatchQueue":
            return Role.OTHER
        if not isinstance(call.func, cst.Attribute):
            return None
        if name in ("read", "read_up_to") and call.args and self._is_reader(call.func.value):
            return Role.READ
        return next((role for role, names in _METHODS.items() if name in names.split()), None)

    def name(self, call: cst.Call) -> str:
        """The last part of the callee's name, whatever it was imported as."""
        return (self._source.full_name(call.func) or code(call.func)).rpartition(".")[2]

    def among(self, node: cst.CSTNode) -> list[cst.Call]:
        """The calls under a node that have a role."""
        return [call for call in calls_in(node) if self.role(call)]

    def arguments(self, call: cst.Call, line: int) -> Arguments:
        """The arguments by parameter name, without `name`, which only labels ops in a graph."""
        name = self.name(call)
        if name in _PARAMETERS:
            parameters = _PARAMETERS[name].split()
        else:
            stock = getattr(v1, name, None) or getattr(v1.train, name)
            parameters = list(inspect.signature(stock).parameters)
        arguments = bind(call, parameters)
        if arguments is None:
            self._source.refuse(line, f"the arguments of {name} are not all spelled out or known")
        for parameter in ("shared_name", "cancel_op"):
            if parameter in arguments and code(arguments.pop(parameter).value) != "None":
                self._source.refuse(line, f"a dataset has nothing like {parameter}")
        return {key: arg for key, arg in arguments.items() if key not in ("name", "summary_name")}

    def is_random(self, node: cst.CSTNode) -> bool:
        """Whether the code builds a random op, which must then run once for each row."""
        names = (self._source.full_name(call.func) for call in self._reachable(node))
        return any(
            name.startswith("tensorflow.") and _RANDOM.search(name) and not name.endswith("seed")
            for name in names
        )

    def needs_order(self, node: cst.CSTNode) -> bool:
        """Whether results may depend on rows being handled one at a time."""
        return any(
            self.name(call) in ("py_func", "py_function", "numpy_function")
            or any(arg.keyword and arg.keyword.value == "seed" for arg in call.args)
            for call in self._reachable(node)
        )

    def _reachable(self, node: cst.CSTNode) -> list[cst.Call]:
        """The calls under a node, and in the module's functions that it mentions."""
        return [call for current in self._source.reachable(node) for call in calls_in(current)]

    def _is_reader(self, node: cst.BaseExpression) -> bool:
        name = re.sub(r"_\d+$", "", code(node))
        return name in self._readers or name == "reader" or self.role(node) is Role.READER


def bind(call: cst.Call, parameters: Sequence[str]) -> Arguments | None:
    """The arguments by parameter name, or None if some are starred or unknown."""
    if any(arg.star for arg in call.args) or len(call.args) > len(parameters):
        return None
    pairs = zip(parameters, call.args, strict=False)
    bound = {arg.keyword.value if arg.keyword else parameter: arg for parameter, arg in pairs}
    return bound if bound.keys() <= set(parameters) else None


def format_arguments(arguments: Arguments, by_keyword: Collection[str] = ()) -> list[str]:
    """The arguments as the user wrote them, with a keyword added to those in `by_keyword`."""
    return [
        f"{name}={code(arg.value)}" if arg.keyword or name in by_keyword else code(arg.value)
        for name, arg in arguments.items()
    ]
