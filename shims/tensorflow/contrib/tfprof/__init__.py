"""`tf.contrib.tfprof`: `tf.profiler`, with its first names for functions and options."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias, Package, moved

__all__ = [
    "ALL_ADVICE",
    "FLOAT_OPS_OPTIONS",
    "PRINT_ALL_TIMING_MEMORY",
    "TRAINABLE_VARS_PARAMS_STAT_OPTIONS",
    "advise",
    "print_model_analysis",
]


def _options(**changes: Any) -> dict[str, Any]:
    """A full set of options, since scripts read and change them one by one."""
    return {
        "max_depth": 10000,
        **{f"min_{cost}": 0 for cost in ("bytes", "micros", "params", "float_ops")},
        **{f"{use}_regexes": [".*"] for use in ("account_type", "start_name", "show_name")},
        **{f"{use}_regexes": [] for use in ("trim_name", "hide_name")},
        "account_displayed_op_only": True,
        "order_by": "name",
        "output": "stdout",
        "dump_to_file": "",
        **changes,
    }


TRAINABLE_VARS_PARAMS_STAT_OPTIONS = _options(
    select=["params"], account_type_regexes=["_trainable_variables"]
)
FLOAT_OPS_OPTIONS = _options(select=["float_ops"], order_by="float_ops", min_float_ops=1)
PRINT_ALL_TIMING_MEMORY = _options(select=["micros", "bytes"], min_bytes=1, min_micros=1)
ALL_ADVICE: dict[str, Any] = {
    f"{subject}Checker": {}
    for subject in ("ExpensiveOperation", "AcceleratorUtilization", "Job", "Operation")
}


def print_model_analysis(
    graph: tf.Graph,
    run_meta: Any = None,
    op_log: Any = None,
    tfprof_cmd: str = "scope",
    tfprof_options: Any = 0,
) -> Any:
    """Prints and returns a profile of `graph`. Without options, it counts trainable parameters."""
    options = tfprof_options or TRAINABLE_VARS_PARAMS_STAT_OPTIONS
    return tf.profiler.profile(graph, run_meta, op_log, tfprof_cmd, options)


def advise(graph: tf.Graph, run_meta: Any = None, tfprof_options: Any = 0) -> Any:
    """Prints and returns the advice of the profiler's checkers. Without options, it asks all."""
    return tf.profiler.advise(graph, run_meta, tfprof_options or ALL_ADVICE)


_NAME = "tensorflow.contrib.tfprof"
_PROFILER = "tensorflow.compat.v1:profiler"
_TODAY = "tf.compat.v1.profiler"
SHIMS = [
    Package(_NAME, [], _TODAY),
    Package(f"{_NAME}.model_analyzer", [__name__], _TODAY),
    Package(f"{_NAME}.tfprof_logger", [], _TODAY),
    *moved(f"{_NAME}.model_analyzer", _PROFILER, "Profiler"),
    *moved(f"{_NAME}.tfprof_logger", _PROFILER, "write_op_log"),
    Alias(
        f"{_NAME}.ProfileContext",
        f"{__name__}._context:ProfileContext",
        "tf.profiler.experimental.Profile",
    ),
]
