"""Builds what a caller of `compile` runs.

The three back ends are `session`, for `Session.run` and `explain`; `eager`, for `to_dataset`; and
`replay`, for tracing an error to its record. The first two build their datasets with `lowering`.
"""
