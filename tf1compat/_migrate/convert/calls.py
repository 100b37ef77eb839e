"""Recognises the calls that build a queue pipeline, and reads their arguments."""

from __future__ import annotations

import enum
import inspect
import re
from collections.abc import Collection, Iterable, Sequence

import libcst as cst
import libcst.matchers as m
import tensorflow.compat.v1 as v1

from tf1compat._migrate.convert import syntax
from tf1compat._migrate.convert.source import Source
from tf1compat._migrate.convert.syntax import calls_in, code


class Role(enum.Enum):
    """What a call does in a queue pipeline."""

    PRODUCER = enum.auto()
    READER = enum.auto()
    READ = enum.auto()
    PROVIDER = enum.auto()
    PLACEHOLDER = enum.auto()
    BATCHER = enum.auto()
    BUCKETER = enum.auto()
    QUEUE = enum.auto()
    PREFETCHER = enum.auto()
    ENQUEUE = enum.auto()
    DEQUEUE = enum.auto()
    RUNNER = enum.auto()
    HELPER = enum.auto()  # A function, method or class of the user's that makes such calls.
    OTHER = enum.auto()  # Has to do with queues, and has no translation.


_FUNCTIONS = {
    Role.PRODUCER: r"(range_|slice_|string_)?input_producer",
    Role.READER: r"(FixedLengthRecord|Identity|TextLine|TFRecord|WholeFile)Reader",
    Role.PROVIDER: r"DatasetDataProvider|parallel_read",
    Role.PLACEHOLDER: r"placeholder",
    Role.BATCHER: r"(maybe_)?(shuffle_)?batch(_join)?",
    Role.BUCKETER: r"bucket(_by_sequence_length)?",
    Role.QUEUE: r"(FIFO|PaddingFIFO|RandomShuffle)Queue",
    Role.PREFETCHER: r"prefetch_queue",
    Role.RUNNER: r"QueueRunner|add_queue_runner",
    Role.OTHER: (
        r"PriorityQueue|\w*DataProvider|\w*Session|(LMDB|Parallel)Reader|Supervisor|limit_epochs|"
        r"single_pass_read|\w*placeholder\w*|read_\w*batch_\w+|start_queue_runners"
    ),
}
_METHODS = {Role.ENQUEUE: r"enqueue(_many)?", Role.DEQUEUE: r"dequeue(_many|_up_to)?"}
_BUCKET_OPTIONS = (
    "num_threads capacity bucket_capacities shapes dynamic_pad allow_smaller_final_batch "
    "keep_input shared_name name"
)
# For what is not in `tf.compat.v1`, which has the other signatures.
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
    "BatchQueue": (
        "tensor_dict batch_size batch_queue_capacity num_batch_queue_threads "
        "prefetch_queue_capacity"
    ),
    "bucket": f"tensors which_bucket batch_size num_buckets {_BUCKET_OPTIONS}",
    "bucket_by_sequence_length": (
        f"input_length tensors batch_size bucket_boundaries {_BUCKET_OPTIONS}"
    ),
    "DatasetDataProvider": (
        "dataset num_readers reader_kwargs shuffle num_epochs common_queue_capacity "
        "common_queue_min record_key seed scope"
    ),
    "parallel_read": (
        "data_sources reader_class num_epochs num_readers reader_kwargs shuffle dtypes capacity "
        "min_after_dequeue seed scope"
    ),
}
_LABELS = ("name", "scope", "summary_name")
_PYTHON_CALLS = ("py_func", "py_function", "numpy_function")
_RANDOM = re.compile(r"random|truncated_normal|multinomial|sample_distorted|dropout")

Arguments = dict[str, cst.Arg]


class Calls:
    """Classifies the calls of one bundle.

    Attributes:
        helpers: The functions and methods that build part of a pipeline.
    """

    def __init__(self, source: Source) -> None:
        self._source = source
        self.helpers: set[cst.FunctionDef] = set()
        self._made: dict[str, Role | None] = {}
        for node in syntax.find(source.module, m.Assign(value=m.Call())):
            if role := self._library_role(node.value):
                self._made[code(node.targets[0].target)] = role
        self.add_helpers([])

    def add_helpers(self, functions: Iterable[cst.FunctionDef]) -> None:
        """Counts these as helpers, and so every function that calls one."""
        self.helpers.update(functions)
        everything = {*self._source.functions.values(), *self._source.owners}
        while more := {f for f in everything - self.helpers if self._roles(f) - {Role.READER}}:
            self.helpers |= more

    def role(self, call: cst.CSTNode | None) -> Role | None:
        """What a call does in a pipeline; None for an ordinary call or any other node."""
        if not isinstance(call, cst.Call):
            return None
        if self._source.full_name(call.func) or self.name(call) == "BatchQueue":
            return self._library_role(call)
        if callees := self.callees(call):
            return Role.HELPER if self.helpers.intersection(callees) else None
        if not isinstance(call.func, cst.Attribute):
            return None
        if self.name(call) in ("read", "read_up_to") and call.args:
            return Role.READ if self._is_reader(call.func.value) else None
        return _match(_METHODS, self.name(call))

    def callees(self, call: cst.Call) -> list[cst.FunctionDef]:
        """The user's functions that a call may run. A method is known only by its name."""
        source, name = self._source, self.name(call)
        if isinstance(call.func, cst.Name):
            found = source.functions.get(name) or source.method(
                source.classes.get(name), "__init__"
            )
            return [found] if found else []
        if not isinstance(call.func, cst.Attribute) or source.full_name(call.func):
            return []
        owner = call.func.value
        is_stock = name in _PARAMETERS and (code(owner) in self._made or self._library_role(owner))
        if is_stock:
            return []
        if code(owner) in source.classes:
            return list(filter(None, [source.method(source.classes[code(owner)], name)]))
        methods = (f for f in source.owners if f.name.value == name and _accepts(f, call))
        is_super = m.matches(owner, m.Call(m.Name("super")))
        return [method for method in methods if not (is_super and call in calls_in(method))]

    def name(self, call: cst.Call) -> str:
        """The last part of the callee's name, whatever it was imported as."""
        return (self._source.full_name(call.func) or code(call.func)).rpartition(".")[2]

    def among(self, node: cst.CSTNode, role: Role | None = None) -> list[cst.Call]:
        """The calls under a node that have this role, or any role."""
        found = ((call, self.role(call)) for call in calls_in(node))
        return [call for call, its in found if its and role in (None, its)]

    def mention(self, function: cst.FunctionDef) -> bool:
        """Whether a function has a queue call, or names a reader without calling it."""
        names = (self._source.full_name(node) for node in syntax.attributes_in(function))
        return bool(self.among(function)) or any(is_reader(n.rpartition(".")[2]) for n in names)

    def uncalled(self, node: cst.CSTNode) -> list[cst.Attribute]:
        """The producers, batchers and queue classes that the code uses as values."""
        called = {call.func for call in calls_in(node)}
        roles = Role.PRODUCER, Role.BATCHER, Role.BUCKETER, Role.QUEUE
        return [
            name
            for name in syntax.attributes_in(node)
            if name not in called and self._library_role(cst.Call(name)) in roles
        ]

    def is_join(self, call: cst.CSTNode | None) -> bool:
        """Whether the call is `batch_join` or one of its relatives."""
        return self.role(call) is Role.BATCHER and self.name(call).endswith("_join")  # type: ignore[arg-type]

    def arguments(self, call: cst.Call, line: int) -> Arguments:
        """The arguments by parameter name, without those that only label ops in a graph."""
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
        return {key: arg for key, arg in arguments.items() if key not in _LABELS}

    def is_random(self, node: cst.CSTNode) -> bool:
        """Whether the code builds a random op, which must then run once for each row."""
        names = (self._source.full_name(call.func) for call in self._reachable(node))
        return any(
            name.startswith("tensorflow.") and _RANDOM.search(name) and not name.endswith("seed")
            for name in names
        )

    def needs_order(self, node: cst.CSTNode) -> bool:
        """Whether results may depend on rows being handled one at a time."""
        seed = m.Arg(~m.Name("None"), m.Name("seed"))
        return any(
            (self.name(call) in _PYTHON_CALLS and not _runs_builtin(call))
            or any(m.matches(arg, seed) for arg in call.args)
            for call in self._reachable(node)
        )

    def _library_role(self, call: cst.CSTNode) -> Role | None:
        if not isinstance(call, cst.Call):
            return None
        full_name, name = self._source.full_name(call.func), self.name(call)
        if full_name.endswith("prefetcher.prefetch") or name == "BatchQueue":
            return Role.PREFETCHER
        return (
            _match(_FUNCTIONS, name) if full_name.startswith(("tensorflow.", "tf_slim.")) else None
        )

    def _roles(self, node: cst.CSTNode) -> set[Role | None]:
        return set(map(self.role, self.among(node)))

    def _reachable(self, node: cst.CSTNode) -> list[cst.Call]:
        """The calls under a node, and in the user's functions that it mentions, except helpers."""
        nodes = self._source.reachable(node, but_not=self.helpers)
        return [call for current in nodes for call in calls_in(current)]

    def _is_reader(self, node: cst.BaseExpression) -> bool:
        name = re.sub(r"_\d+$", "", code(node))
        return name == "reader" or Role.READER in (self._made.get(name), self.role(node))


def bind(call: cst.Call, parameters: Sequence[str]) -> Arguments | None:
    """The arguments by parameter name, or None if some are starred or unknown."""
    if any(arg.star for arg in call.args) or len(call.args) > len(parameters):
        return None
    pairs = zip(parameters, call.args, strict=False)
    bound = {arg.keyword.value if arg.keyword else parameter: arg for parameter, arg in pairs}
    return bound if bound.keys() <= set(parameters) else None


def is_reader(name: str) -> bool:
    """Whether a name of TF1's is that of a reader that `tf1compat.data` has too."""
    return _match(_FUNCTIONS, name) is Role.READER


def own_parameters(function: cst.FunctionDef) -> list[cst.Param]:
    """The named parameters that a caller fills, which leaves out `self` and `cls`."""
    signature = function.params
    named = [*signature.posonly_params, *signature.params, *signature.kwonly_params]
    return named[1:] if named and named[0].name.value in ("self", "cls") else named


def format_arguments(arguments: Arguments, by_keyword: Collection[str] = ()) -> list[str]:
    """The arguments as the user wrote them, with a keyword added to those in `by_keyword`."""
    return [
        f"{name}={code(arg.value)}" if arg.keyword or name in by_keyword else code(arg.value)
        for name, arg in arguments.items()
    ]


def without(arguments: Arguments, *names: str) -> Arguments:
    """The other arguments."""
    return {name: argument for name, argument in arguments.items() if name not in names}


def _accepts(method: cst.FunctionDef, call: cst.Call) -> bool:
    parameters = own_parameters(method)
    if any(arg.star for arg in call.args) or len(syntax.parameters(method)) > len(parameters) + 1:
        return True
    given = bind(call, [parameter.name.value for parameter in parameters])
    return given is not None and all(p.default or p.name.value in given for p in parameters)


def _runs_builtin(call: cst.Call) -> bool:
    """Whether a `py_func` is given one of Python's functions that keep no state."""
    return any(code(argument.value) in ("len", "int", "float", "str") for argument in call.args[:1])


def _match(patterns: dict[Role, str], name: str) -> Role | None:
    return next((role for role, pattern in patterns.items() if re.fullmatch(pattern, name)), None)
