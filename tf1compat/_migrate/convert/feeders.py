"""A queue that a method feeds from Python. The method becomes a dataset's generator."""

from __future__ import annotations

import dataclasses
from typing import Any, NoReturn

import libcst as cst
import libcst.matchers as m

from tf1compat._migrate.convert import syntax
from tf1compat._migrate.convert.calls import Calls, Role, bind, own_parameters
from tf1compat._migrate.convert.fed_classes import FedClass
from tf1compat._migrate.convert.forms import Form
from tf1compat._migrate.convert.sites import Site
from tf1compat._migrate.convert.source import Source
from tf1compat._migrate.convert.syntax import code
from tf1compat._migrate.convert.writer import Writer

_RUN = m.Call(m.Attribute(attr=m.Name("run")))
_CATCHING = m.With([m.WithItem(m.Call(m.Attribute(attr=m.Name("stop_on_exception"))))])


@dataclasses.dataclass(frozen=True)
class Feeder:
    """The one method that runs a class's enqueue op, and its new form."""

    method: cst.FunctionDef
    generator: cst.FunctionDef
    placeholders: dict[str, cst.Call]
    fed_class: FedClass


def feeder_of(source: Source, calls: Calls) -> Feeder | None:
    """What feeds the placeholders of the function that is being converted, if it has any."""
    function = source.function
    made, enqueues = calls.among(function, Role.PLACEHOLDER), calls.among(function, Role.ENQUEUE)
    if not made:
        return None
    if not enqueues:
        source.refuse(source.line_of(made[0]), "a dataset cannot be fed through a placeholder")

    def refuse(cause: str) -> NoReturn:
        source.refuse(source.line_of(enqueues[0]), _advice(source, calls, made, enqueues, cause))

    assigned = {n.value: code(n.targets[0].target) for n in syntax.find(function, m.Assign())}
    top_level = {getattr(syntax.simple(node), "value", None) for node in syntax.body_of(function)}
    if len(enqueues) > 1:
        refuse(f"it is one of {len(enqueues)} queues that are fed here")
    if not all(call in top_level and call in assigned for call in [*made, *enqueues]):
        refuse("its placeholders and its enqueue are not each assigned once")
    enqueue, placeholders = assigned[enqueues[0]], {assigned[call]: call for call in made}
    owner = source.owners.get(function)
    users = [
        f for f, c in source.owners.items() if c is owner and enqueue in syntax.flow_of(f).reads
    ]
    if len(users) != 1 or len(own_parameters(users[0])) != 1:
        refuse("there is not exactly one method that takes just a Session, and runs the enqueue")
    generator = _as_generator(users[0], enqueue, list(placeholders))
    if generator is None:
        refuse(f"{users[0].name.value} uses its Session for more than feeding")
    assert owner is not None
    names = (
        owner.name.value,
        function.name.value,
        users[0].name.value,
        enqueue.removeprefix("self."),
    )
    return Feeder(users[0], generator, placeholders, FedClass(source.path_of(owner), *names))


def placeholder(writer: Writer, site: Site) -> None:
    """At the last placeholder, starts a stage on what the generator yields for them all."""
    feeder, tf = feeder_of(writer.source, writer.calls), writer.source.tf
    if feeder is None:
        writer.refuse(site.line, "a dataset cannot be fed through a placeholder")
    if code(site.target) != list(feeder.placeholders)[-1]:
        return writer.skip(site.statement)
    signature = _signature(writer.source, writer.calls, list(feeder.placeholders.values()))
    arguments = [f"self.{feeder.method.name.value}", f"output_signature={signature}"]
    dataset = writer.dataset_name()
    writer.rewrite(site, dataset, lambda *_: (f"{tf}.data.Dataset.from_generator", arguments))
    form = Form.SEVERAL if len(feeder.placeholders) > 1 else Form.ONE
    writer.open(dataset, cst.parse_expression(", ".join(feeder.placeholders)), form, site.line)


def _as_generator(method: cst.FunctionDef, enqueue: str, placeholders: list[str]) -> Any:
    """The method with a `yield` for each run of the enqueue. None if it runs anything else."""
    session = own_parameters(method)[0].name.value

    def replace(node: Any) -> Any:
        if m.matches(node, _CATCHING):  # A dataset passes an error on to its consumer.
            first, *rest = syntax.body_of(node)
            return cst.FlattenSentinel([syntax.under(node.leading_lines, first), *rest])
        if not m.matches(node, m.Expr(_RUN)):
            return node
        arguments = bind(node.value, ["fetches", "feed_dict"]) or {}
        fetches, feeds = (
            getattr(arguments.get(n), "value", None) for n in ("fetches", "feed_dict")
        )
        if not (fetches and code(fetches) == enqueue and isinstance(feeds, cst.Dict)):
            return node
        values = {code(getattr(item, "key", item)): item.value for item in feeds.elements}
        if values.keys() != set(placeholders):
            return node
        row = [values[name] for name in placeholders]
        return cst.Expr(cst.Yield(row[0] if len(row) == 1 else syntax.as_tuple(row, is_bare=True)))

    generator = syntax.substitute(method, replace)
    generator = generator.with_changes(params=cst.Parameters([cst.Param(cst.Name("self"))]))
    is_left = syntax.flow_of(generator).reads & {session, enqueue, *placeholders}
    return None if is_left or syntax.find(method, m.Yield()) else generator


def _signature(source: Source, calls: Calls, placeholders: list[cst.Call]) -> str:
    specs = []
    for call in placeholders:
        arguments = calls.arguments(call, source.line_of(call))
        shape = code(arguments["shape"].value) if "shape" in arguments else "None"
        specs.append(f"{source.tf}.TensorSpec({shape}, {code(arguments['dtype'].value)})")
    return specs[0] if len(specs) == 1 else f"({', '.join(specs)})"


def _advice(
    source: Source, calls: Calls, placeholders: list[cst.Call], enqueues: list[Any], cause: str
) -> str:
    signature = " ".join(_signature(source, calls, placeholders).split())
    kinds = {calls.name(call) for call in calls.among(source.function, Role.QUEUE)}
    steps = ["dataset.unbatch() for enqueue_many"] * (calls.name(enqueues[0]) == "enqueue_many")
    if "RandomShuffleQueue" in kinds:
        steps.append("data.shuffle_queue(dataset, capacity, min_after_dequeue) for the queue")
    options = _shapes_option(source, calls) + ", dynamic_pad=True" * ("PaddingFIFOQueue" in kinds)
    steps.append(f"data.batch(dataset, n{options}) for dequeue_many(n)")
    return (
        f"Python feeds '{code(enqueues[0].func.value)}', and {cause}. Make the feeding code a "
        "generator that yields the placeholders' values together where it now runs the enqueue. "
        f"Then write dataset = {source.tf}.data.Dataset.from_generator(generator, "
        f"output_signature={signature}), and {', and '.join(steps)}. `data` is tf1compat.data"
    )


def _shapes_option(source: Source, calls: Calls) -> str:
    """The `shapes` of all the function's queues, as an argument for `data.batch`, or ""."""
    queues = calls.among(source.function, Role.QUEUE)
    given = [calls.arguments(queue, source.line_of(queue)).get("shapes") for queue in queues]
    lists = [" ".join(code(argument.value).split()) for argument in given if argument]
    return f", shapes={' + '.join(lists)}" if lists and len(lists) == len(queues) else ""
