"""Calls in the style of Keras 1, which Keras still took until 2.3."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tf1compat._doctor.checks.observation import Effect, Observation
from tf1compat._doctor.outline import Outline, Site
from tf1compat._doctor.project import Project

_LAYER = re.compile(r"keras\.layers\.(?:\w+\.)?(\w+)")
_CONVOLUTIONS = ("Conv2D", "Convolution2D")
# Today's keyword for each old one.
_OF_ANY_LAYER = {
    "W_constraint": "kernel_constraint", "W_regularizer": "kernel_regularizer",
    "b_regularizer": "bias_regularizer", "bias": "use_bias", "border_mode": "padding",
    "dim_ordering": "data_format", "dropout_U": "recurrent_dropout", "dropout_W": "dropout",
    "filter_length": "kernel_size", "init": "kernel_initializer",
    "inner_activation": "recurrent_activation", "nb_col": "kernel_size", "nb_filter": "filters",
    "nb_row": "kernel_size", "pool_length": "pool_size", "subsample": "strides",
    "subsample_length": "strides",
}  # fmt: skip
_OF_ONE_LAYER = {
    **{name: {"output_dim": "units"} for name in ("Dense", "GRU", "LSTM", "SimpleRNN")},
    "Dropout": {"p": "rate"},
}


def old_arguments(project: Project, outline: Outline) -> Iterator[Observation]:
    """Keywords that layers refuse, and a kernel's size given as two arguments."""
    for site in outline.sites:
        if not isinstance(site.node, ast.Call) or not (layer := _layer(project, site)):
            continue
        renamed = _OF_ANY_LAYER | _OF_ONE_LAYER.get(layer, {})
        keywords = [keyword.arg or "" for keyword in site.node.keywords]
        for old in filter(renamed.__contains__, keywords):
            message = f"{old}= is a keyword of Keras 1. Use {renamed[old]}=."
            yield Observation("keras1", site, message, Effect.RAISES)
        if layer in _CONVOLUTIONS and _is_square(site.node.args[1:]) and "padding" not in keywords:
            message = (
                f"Until Keras 2.3, {layer}(n, 3, 3) had a 3x3 kernel. Today the last number is the "
                f"stride. For the old meaning, write {layer}(n, (3, 3))."
            )
            yield Observation("keras1", site, message, Effect.MAY_RAISE)


def _layer(project: Project, site: Site) -> str | None:
    """The name of the layer of `keras` that the site calls."""
    function = site.node.func
    name = project.library_name(function, site.scope)
    if isinstance(function, ast.Name) and not project.is_bound(function.id, site.scope):
        stars = [star.module for star in site.scope.outline.stars]
        is_ours = any(module.startswith("keras.layers") for module in stars)
        name = f"keras.layers.{function.id}" if is_ours and function.id[0].isupper() else ""
    found = _LAYER.fullmatch(name)
    return found[1] if found else None


def _is_square(sizes: list[ast.expr]) -> bool:
    """Whether two arguments are the same number, other than 1, which is the default stride."""
    if len(sizes) != 2 or isinstance(sizes[0], ast.Tuple | ast.List):
        return False
    return ast.unparse(sizes[0]) == ast.unparse(sizes[1]) != "1"
