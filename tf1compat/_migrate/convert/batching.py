"""Translates `batch` and its relatives, and the bucketing functions."""

from __future__ import annotations

from typing import Any

import libcst as cst

from tf1compat._migrate.convert import syntax
from tf1compat._migrate.convert.calls import Arguments, format_arguments, without
from tf1compat._migrate.convert.forms import Form
from tf1compat._migrate.convert.sites import Site
from tf1compat._migrate.convert.syntax import code
from tf1compat._migrate.convert.writer import Writer

_PER_ROW = ("tensors", "tensors_list", "keep_input", "which_bucket", "input_length")


def batcher(writer: Writer, site: Site) -> None:
    """Ends the stage, and batches its rows. A join of one source is an ordinary batcher."""
    is_join = site.name.endswith("_join")
    tensors = site.common("tensors_list" if is_join else "tensors")
    members = _members(writer, site, tensors) if is_join else [tensors]
    if is_several := isinstance(members, Form) or len(members) > 1:
        rows, form = _close_several(writer, site, tensors, members)
    else:
        assert not isinstance(members, Form)
        is_filtered = site.common("keep_input") is not None
        row = writer.forms.as_member(members[0]) if is_filtered else writer.forms.as_row(members[0])
        rows, form = _close(writer, site, row), writer.forms.of(members[0])
    dataset = writer.dataset_name()
    if site.is_optional and rows != dataset:
        node = syntax.assign(cst.Name(dataset), cst.parse_expression(rows))
        writer.stages.add_outside(site.statement.with_node(node))
        rows = dataset

    def call(name: str, arguments: Arguments) -> tuple[str, list[str]]:
        function = name.removeprefix("maybe_").removesuffix("" if is_several else "_join")
        others = without(arguments, *_PER_ROW)
        by_keyword = () if name in ("batch", "shuffle_batch") else others.keys() - {"batch_size"}
        return f"{writer.source.data}.{function}", [rows, *format_arguments(others, by_keyword)]

    writer.rewrite(site, dataset, call)
    writer.open(dataset, site.target, form, site.line)


def bucketer(writer: Writer, site: Site) -> None:
    """Ends the stage with pairs of a bucket or a length, and a row."""
    is_by_length = site.name == "bucket_by_sequence_length"
    key = site.common("input_length" if is_by_length else "which_bucket")
    row = writer.forms.as_member(site.common("tensors"), unwraps=not is_by_length)
    is_filtered = site.common("keep_input") is not None
    rows = _close(writer, site, syntax.as_tuple([key, row], is_bare=not is_filtered))
    others = without(site.arguments, *_PER_ROW, "num_threads", "bucket_capacities")
    by_keyword = others.keys() - {"batch_size", "num_buckets", "bucket_boundaries"}
    arguments = [rows, *format_arguments(others, by_keyword)]
    dataset = writer.dataset_name()
    writer.rewrite(site, dataset, lambda name, _: (f"{writer.source.data}.{name}", arguments))
    writer.open(dataset, site.target, Form.SEVERAL, site.line)


def _close(writer: Writer, site: Site, row: cst.BaseExpression) -> str:
    """Code for the dataset of the rows that `keep_input` lets through."""
    keep = site.common("keep_input")
    if keep is None:
        return writer.close(site, row, _PER_ROW)
    pairs = writer.close(site, syntax.as_tuple([keep, row], is_bare=True), _PER_ROW)
    return f"{writer.source.data}.filter_rows({pairs})"


def _members(writer: Writer, site: Site, tensors: Any) -> list[Any] | Form:
    """The distinct rows that a join is given, or their form if a loop has made their datasets."""
    if isinstance(tensors, cst.BinaryOperation) and isinstance(tensors.operator, cst.Multiply):
        tensors = tensors.left
    if code(tensors) in writer.joined:
        found = writer.joined[code(tensors)]
        return found if isinstance(found, Form) else [found]
    members = syntax.items(tensors)
    if not members:
        reason = f"{code(tensors)} is not a list that is written out, or filled by one loop"
        writer.refuse(site.line, reason)
    return list({code(member): member for member in members}.values())


def _close_several(
    writer: Writer, site: Site, tensors: Any, members: list[Any] | Form
) -> tuple[str, Form]:
    """Code for a list of datasets, and the form of their elements."""
    if site.common("keep_input") is not None:
        writer.refuse(site.line, "one keep_input serves several sources, and takes rows from one")
    if isinstance(members, Form):
        return code(tensors), members
    writer.check_tensors(tensors, site.line)
    rows = [writer.forms.as_row(member) for member in members]
    datasets = writer.stages.close_each(rows, site.line, writer.later(site, _PER_ROW))
    return f"[{', '.join(datasets)}]", writer.forms.of(members[0])
