"""`ProfileContext`, which profiles the calls of `Session.run` in a `with` block."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable, Iterable
from typing import Any

import tensorflow.compat.v1 as tf

# The steps that are traced by default. The first few are slower than the rest.
_DEFAULT_TRACE_STEPS = range(11, 101)
_VIEWS = {
    "code": "profile_python",
    "graph": "profile_graph",
    "op": "profile_operations",
    "scope": "profile_name_scope",
}


class ProfileContext:
    """Traces chosen steps, and writes profiles of them. Step 0 is the first `Session.run`.

    Args:
        profile_dir: Where the files `profile_STEP` go.
        trace_steps: The steps to trace. The default is steps 11 to 100.
        dump_steps: The steps after which to write a profile. The default is step 100.
        enabled: With False, the context does nothing.
        debug: Whether to log each trace and each file.
    """

    def __init__(
        self,
        profile_dir: str,
        trace_steps: Iterable[int] | None = None,
        dump_steps: Iterable[int] | None = None,
        enabled: bool = True,
        debug: bool = False,
    ) -> None:
        if enabled and not profile_dir:
            raise ValueError("profile_dir must name a directory")
        self._directory, self._is_enabled, self._is_debug = profile_dir, enabled, debug
        self._trace_steps = set(_DEFAULT_TRACE_STEPS if trace_steps is None else trace_steps)
        self._dump_steps = set(_DEFAULT_TRACE_STEPS[-1:] if dump_steps is None else dump_steps)
        self._requests: list[tuple[str, Any, set[int]]] = []
        self._profiles: dict[str, dict[int, Any]] = {}
        self._profiler: tf.profiler.Profiler | None = None
        self._patches = contextlib.ExitStack()
        # Guards the step, the profiler and the profiles. It is never held during a run.
        self._lock = threading.Lock()
        self._step = 0

    @property
    def profiler(self) -> tf.profiler.Profiler | None:
        """The profiler that has the traces, or None if the context is disabled."""
        if self._is_enabled and self._profiler is None:
            self._profiler = tf.profiler.Profiler(tf.get_default_graph())
        return self._profiler

    def add_auto_profiling(self, cmd: str, options: Any, profile_steps: Iterable[int]) -> None:
        """Traces `profile_steps`, and after each makes a view: "code", "graph", "op" or "scope"."""
        if cmd not in _VIEWS:
            raise ValueError(f"cmd must be one of {list(_VIEWS)}, not {cmd!r}")
        steps = set(profile_steps)
        self._requests.append((cmd, options, steps))
        self._trace_steps |= steps

    def get_profiles(self, cmd: str) -> dict[int, Any]:
        """The views that `add_auto_profiling` has made for `cmd`, by step."""
        if cmd not in self._profiles:
            raise ValueError(f"no step has been profiled with {cmd!r}")
        return self._profiles[cmd]

    def trace_next_step(self) -> None:
        """Traces the next `Session.run`."""
        self._trace_steps.add(self._step)

    def dump_next_step(self) -> None:
        """Writes a profile after the next `Session.run`."""
        self._dump_steps.add(self._step)

    def __enter__(self) -> ProfileContext:
        for cls in (tf.Session, tf.InteractiveSession) if self._is_enabled else ():
            if "run" in vars(cls):
                self._patches.close()
                raise RuntimeError("one ProfileContext cannot be entered within another")
            cls.run = self._profiled(cls.run)
            self._patches.callback(delattr, cls, "run")
        return self

    def __exit__(self, *exception: object) -> None:
        self._patches.close()

    def _profiled(self, stock: Callable[..., Any]) -> Callable[..., Any]:
        def run(
            session: tf.Session,
            fetches: Any,
            feed_dict: Any = None,
            options: Any = None,
            run_metadata: Any = None,
        ) -> Any:
            with self._lock:
                step, self._step = self._step, self._step + 1
            if is_traced := step in self._trace_steps:
                given, options = options, tf.RunOptions()
                options.MergeFrom(given or tf.RunOptions())
                options.trace_level = tf.RunOptions.FULL_TRACE
                run_metadata = run_metadata or tf.RunMetadata()
            result = stock(session, fetches, feed_dict, options, run_metadata)
            if is_traced or step in self._dump_steps:
                with self._lock, session.graph.as_default():
                    self._record(step, run_metadata if is_traced else None)
            return result

        return run

    def _record(self, step: int, trace: tf.RunMetadata | None) -> None:
        profiler: Any = self.profiler
        if trace is not None:
            profiler.add_step(step, trace)
            tf.logging.log_if(tf.logging.WARN, "Traced step %d", self._is_debug, step)
        for cmd, options, steps in self._requests:
            if step in steps:
                self._profiles.setdefault(cmd, {})[step] = getattr(profiler, _VIEWS[cmd])(options)
        if step in self._dump_steps:
            path = os.path.join(self._directory, f"profile_{step}")
            tf.gfile.MakeDirs(self._directory)
            with tf.gfile.GFile(path, "wb") as file:
                file.write(profiler.serialize_to_string())
            tf.logging.log_if(tf.logging.WARN, "Wrote %s", self._is_debug, path)
