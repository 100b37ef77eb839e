"""Optimizers and moving averages under `reuse=True`.

Before TF 1.0 their slots were plain variables, on which a scope's `reuse` had no effect. So a
script could call `reuse_variables()` for its second tower, and build its optimizer afterwards.
"""

import functools

from tf1compat.shims._core import Patch, record

from tf1compat._tf import slots

_NAME = "tensorflow.train.Optimizer"
SHIMS = [
    Patch(
        _NAME,
        functools.partial(slots.create_under_reuse, functools.partial(record, _NAME)),
        "an optimizer that is applied outside the scope with reuse=True",
    )
]
