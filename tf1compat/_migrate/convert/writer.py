"""The state of one function's translation, and the steps that all queue calls share."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NoReturn, Protocol

import libcst as cst

from tf1compat._migrate.convert import syntax
from tf1compat._migrate.convert.calls import Calls
from tf1compat._migrate.convert.flow import is_attribute, reads_before_writes
from tf1compat._migrate.convert.forms import Form, Forms
from tf1compat._migrate.convert.map_function import Feed
from tf1compat._migrate.convert.sites import Site
from tf1compat._migrate.convert.source import Source
from tf1compat._migrate.convert.stages import Stages
from tf1compat._migrate.convert.syntax import Statement, code


@dataclasses.dataclass
class Queue:
    """A variable that held a queue, and now holds a dataset."""

    form: Form = Form.ONE
    unfilled: Site | None = None  # The constructor, until the enqueue tells what goes in.
    shapes: str | None = None
    pads: bool = False
    is_consumed: bool = False


@dataclasses.dataclass(frozen=True)
class Instance:
    """What a method leaves in its object, by attribute name.

    Attributes:
        rows: The attributes that held tensors. They are now the elements of `dataset`.
    """

    dataset: str = ""
    rows: Sequence[str] = ()
    queues: Mapping[str, Queue] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass(frozen=True)
class Result:
    """What a converted function gives to its caller: a dataset, unless `instance` is set.

    Attributes:
        form: The form of the dataset's elements.
        plain: For each part of the old result, whether it now follows the dataset in a tuple.
        queue: The queue that the dataset stands for, if the old function returned one.
    """

    form: Form = Form.UNKNOWN
    plain: Sequence[bool] = ()
    queue: Queue | None = None
    instance: Instance | None = None


@dataclasses.dataclass(frozen=True)
class Converted:
    """A new function.

    Attributes:
        queue_parameters: The parameters that took queues, and now take datasets.
        takes_own_rows: Whether it is a method that goes on with a pipeline from `__init__`.
    """

    node: cst.FunctionDef
    result: Result
    queue_parameters: Collection[str] = ()
    takes_own_rows: bool = False


class Converter(Protocol):
    """Converts the functions that the one being written calls."""

    def convert(self, function: cst.FunctionDef) -> Converted: ...


class Writer:
    """Takes the statements in `todo` one by one. The new ones collect in `stages.body`.

    Attributes:
        queues: The variables that held queues.
        opaque: Those that held a reader, a provider or the like, which ordinary code must not use.
        joined: For the lists that go to a `batch_join`: the one row that stands for all their
            members, or the form of the datasets that they now hold.
        dataset: The variable for the dataset that is being built.
        own_instance: What another method has left in `self`, when this one called it.
    """

    def __init__(
        self, source: Source, calls: Calls, converter: Converter, statements: Sequence[Statement]
    ) -> None:
        self.source, self.calls, self.converter = source, calls, converter
        self.todo = list(statements)
        self.stages = Stages(source, calls)
        self.forms = Forms(source, calls, statements)
        self.queues: dict[str, Queue] = {}
        self.opaque: set[str] = set()
        self.joined: dict[str, cst.BaseExpression | Form] = {}
        self.dataset = source.fresh_name("dataset", "rows", "elements")
        self.own_instance: Instance | None = None
        self._after: set[str] = set()
        self._owners: frozenset[str] = frozenset()

    def fork(self, statements: Sequence[Statement], after: Collection[str] = ()) -> Writer:
        """A writer for an inner block. `after` is what is read at the block's end."""
        inner = copy.copy(self)
        inner.todo, inner.stages = list(statements), self.stages.fork()
        inner.queues = {name: dataclasses.replace(queue) for name, queue in self.queues.items()}
        inner.forms, inner.dataset = self.forms.fork(), self.dataset_name()
        inner._after = self.live().union(after)
        return inner

    def refuse(self, line: int, reason: str) -> NoReturn:
        """Ends the conversion."""
        self.source.refuse(line, reason)

    def live(self) -> set[str]:
        """The variables that the remaining statements read."""
        flows = [statement.flow for statement in self.todo]
        replaced = {name for flow in flows for name in flow.replaces}
        return reads_before_writes(flows) | self._after - replaced

    def dataset_name(self) -> str:
        """A variable for a dataset, which is not one that the open stage still needs."""
        is_busy = any(feed.dataset == self.dataset for feed in self.stages.feeds)
        return self.source.fresh_name(self.dataset) if is_busy else self.dataset

    def open(self, dataset: str, target: Any, form: Form, line: int) -> None:
        """Lets the statements that follow see a row of `dataset` in `target`."""
        form = self.forms.of(target) if form is Form.UNKNOWN and not syntax.items(target) else form
        self.stages.open(Feed(dataset, target, form, line))
        self.forms.learn(target, form)

    def close(
        self,
        site: Site,
        row: cst.BaseExpression,
        per_row: Sequence[str],
        needs: Collection[str] = (),
    ) -> str:
        """Ends the stage at a call, and returns code for a dataset of `row`.

        `per_row` are the call's parameters that `row` is made of. `needs` are further variables
        that must be known outside the stage.
        """
        self.check_tensors(row, site.line)
        given = () if site.is_branched else site.values("num_threads")
        later, threads = self.later(site, per_row).union(needs), next(map(code, given), None)
        return self.stages.close(row, site.line, later, self.dataset, threads)

    def later(self, site: Site, per_row: Sequence[str]) -> set[str]:
        """The variables that are read after the stage that ends at a call."""
        inside = {name for p in per_row for value in site.values(p) for name in _reads(value)}
        beside = {name for value in site.others(*per_row) for name in _reads(value)}
        return self.live() | (site.statement.flow.reads - inside) | beside

    def consume(self, name: str, line: int) -> Queue:
        """The queue of that name, which may have only one consumer."""
        queue = self.queues.get(name)
        if queue is None or queue.unfilled:
            self.refuse(line, f"'{name}' is not a queue that this function has made and filled")
        if queue.is_consumed:
            self.refuse(line, f"'{name}' has a second consumer, which takes rows from the first")
        queue.is_consumed = True
        return queue

    def queue_for_caller(self, name: str) -> Queue:
        """A queue as another function sees it, where the code for its shapes has no meaning."""
        queue = self.queues[name]
        reads = _reads(cst.parse_expression(queue.shapes or "None"))
        is_local = any(not is_attribute(n) for n in reads & self.stages.outer)
        return dataclasses.replace(queue, shapes=None if is_local else queue.shapes)

    def join_queues(self, branches: Sequence[Writer]) -> None:
        """Takes over the queues that the branches of an `if` have made, filled or consumed."""
        for name in {name for branch in branches for name in branch.queues}:
            states = [branch.queues[name] for branch in branches if name in branch.queues]
            self.queues[name] = max(states, key=lambda q: (q.is_consumed, q.unfilled is not None))

    def take_from(self, owner: str, line: int) -> None:
        """Notes a consumer of the pipeline that an object has started."""
        if owner in self._owners:
            self.refuse(line, f"'{owner}' has a second consumer, which takes rows from the first")
        self._owners |= {owner}

    def check_tensors(self, node: cst.CSTNode, line: int) -> None:
        """Refuses a queue or a reader in code that is kept as it is."""
        for name in sorted(_reads(node) & {*self.queues, *self.opaque}):
            given = (c for c in syntax.calls_in(node) if name in (code(a.value) for a in c.args))
            for call in given:
                reason = f"'{name}' is passed to {code(call.func)}, whose code is not known here"
                self.refuse(line, f"{reason}. Name a call that makes the object: FILE.py:'f(C())'")
            self.refuse(line, f"'{name}' is used in a way that a dataset does not allow")

    def emit(self, node: Any, old: Statement) -> None:
        """Adds a statement that builds datasets, under the comments of the one that it replaces."""
        self.stages.add_outside(old.with_node(syntax.keep_comments(node, old.node)))

    def rewrite(self, site: Site, target: str, call: Callable, above: Sequence = ()) -> None:
        """Adds the site's statement, with the calls that `call` writes."""
        comments = [line for line in above if line.comment]
        self.stages.add_outside(Statement(site.rewritten(target, call), site.line).under(comments))

    def skip(self, statement: Statement) -> None:
        """Keeps the comments of a statement that leaves no code."""
        if self.todo:
            self.todo[0] = self.todo[0].under(syntax.comments_of(statement.node))

    def substitute(self, replace: Callable[[Any], Any]) -> None:
        """Applies `syntax.substitute` to the remaining statements."""
        self.todo = [s.with_node(syntax.substitute(s.node, replace)) for s in self.todo]


def _reads(node: cst.CSTNode) -> frozenset[str]:
    return syntax.flow_of(node).reads
