"""Gives random ops the seeds that TF 1.15 derived from `tf.set_random_seed`.

There, an op without a seed of its own got the number of ops in the graph so far. Most functions
build as many ops today as they did then, so `counter` starts from the graph's real size. Each of
the others has a rule (`rules`) that says what it built on TF 1.15, and `hooks` applies the rules.
Nothing but the seeds changes in the graph.

A rule for TensorFlow gives the whole count (`Built`), so that it holds whatever a release builds.
A layer of tf-keras or tf-slim calls back into the script, so its rule gives a difference (`Extra`).
The numbers are checked against the measurements in `tests/parity/seeds`.
"""

from tf1compat._tf.seeds.hooks import count_in, install, leave_alone

__all__ = ["count_in", "install", "leave_alone"]
