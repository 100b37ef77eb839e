"""Export strategies that write SavedModels into folders named by the time."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias
from tf1compat.shims.tensorflow.contrib.layers.python.layers.feature_column import (
    create_feature_spec_for_parsing,
)

from ..export_strategy import ExportStrategy
from .input_fn_utils import build_parsing_serving_input_fn

__all__ = [
    "garbage_collect_exports",
    "get_most_recent_export",
    "make_export_strategy",
    "make_parsing_export_strategy",
]


def make_export_strategy(
    serving_input_fn: Callable[[], Any],
    default_output_alternative_key: str | None = None,
    assets_extra: dict[str, str] | None = None,
    as_text: bool = False,
    exports_to_keep: int | None = 5,
    strip_default_attrs: bool | None = None,
) -> ExportStrategy:
    """A strategy called "Servo", which calls `export_savedmodel` and deletes the older exports."""

    def export_fn(
        estimator: Any,
        export_dir_base: Any,
        checkpoint_path: str | None = None,
        strip_default_attrs: bool | None = False,
    ) -> bytes:
        options = {}
        if default_output_alternative_key is not None:
            if isinstance(estimator, tf.estimator.Estimator):
                raise ValueError(
                    "Only contrib.learn's estimators take a default_output_alternative_key"
                )
            options["default_output_alternative_key"] = default_output_alternative_key
        folder = estimator.export_savedmodel(
            export_dir_base,
            serving_input_fn,
            assets_extra=assets_extra,
            as_text=as_text,
            checkpoint_path=checkpoint_path,
            strip_default_attrs=bool(strip_default_attrs),
            **options,
        )
        garbage_collect_exports(export_dir_base, exports_to_keep)
        return folder

    return ExportStrategy("Servo", export_fn, strip_default_attrs)


def make_parsing_export_strategy(
    feature_columns: Any,
    default_output_alternative_key: str | None = None,
    assets_extra: dict[str, str] | None = None,
    as_text: bool = False,
    exports_to_keep: int | None = 5,
    target_core: bool = False,
    strip_default_attrs: bool | None = None,
) -> ExportStrategy:
    """`make_export_strategy` for `tf.Example` input. `target_core` is for a `tf.estimator`."""
    build = build_parsing_serving_input_fn
    if target_core:
        build = tf.estimator.export.build_parsing_serving_input_receiver_fn
    return make_export_strategy(
        build(create_feature_spec_for_parsing(feature_columns)),
        default_output_alternative_key,
        assets_extra,
        as_text,
        exports_to_keep,
        strip_default_attrs,
    )


def garbage_collect_exports(export_dir_base: Any, exports_to_keep: int | None) -> None:
    """Deletes all but the newest exports. None keeps them all."""
    if exports_to_keep is not None:
        for folder, _ in _exports(export_dir_base)[exports_to_keep:]:
            tf.gfile.DeleteRecursively(folder)


def get_most_recent_export(export_dir_base: Any) -> tuple[str, int] | None:
    """The folder and the version of the newest export, if there is one."""
    return next(iter(_exports(export_dir_base)), None)


def _exports(base: Any) -> list[tuple[str, int]]:
    """The folders whose names are times in seconds, with those times, newest first."""
    names = [name.rstrip("/") for name in tf.gfile.ListDirectory(base)]
    times = sorted((name for name in names if len(name) == 10 and name.isdigit()), reverse=True)
    return [(os.path.join(os.fsdecode(base), name), int(name)) for name in times]


SHIMS = [
    Alias(
        "tensorflow.contrib.learn.python.learn.utils.saved_model_export_utils",
        __name__,
        "tf.saved_model.save",
    )
]
