"""`ExportStrategy`: a named way to export a model, for `Experiment`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from tf1compat.shims._core import Alias

from ._arguments import argument_names, call_with_accepted


class ExportStrategy(NamedTuple):
    """`export_fn(estimator, export_path)`, which writes under the folder "export/<name>".

    It may also take `checkpoint_path`, `eval_result` and `strip_default_attrs`.
    """

    name: str
    export_fn: Callable[..., Any]
    strip_default_attrs: bool | None = None

    def export(
        self,
        estimator: Any,
        export_path: Any,
        checkpoint_path: str | None = None,
        eval_result: Any = None,
    ) -> Any:
        """Calls `export_fn`, and returns the path that it returns."""
        names = argument_names(self.export_fn)
        if "eval_result" in names and "checkpoint_path" not in names:
            raise ValueError(f"{self.export_fn} takes eval_result, so it needs checkpoint_path too")
        return call_with_accepted(
            self.export_fn,
            estimator,
            export_path,
            checkpoint_path=checkpoint_path,
            eval_result=eval_result,
            strip_default_attrs=self.strip_default_attrs,
        )


SHIMS = [
    Alias("tensorflow.contrib.learn.python.learn.export_strategy", __name__, "tf.saved_model.save")
]
