"""Keeps the layer within the devices and threads that the script's ConfigProto allows.

Four things that the layer does could open devices or start threads:

- Tracing a function stores it in the eager context. That starts the context, which opens every GPU
  with default options, adds a thread for each core, and freezes the settings in `tf.config`.
- Calling Python from a graph starts that context too.
- A private Session opens its devices, and sizes any process-wide pool that does not exist yet.
- Grappler is given a virtual cluster, so it opens no device and leaves no thread behind.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import threading
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._tf import private
from tf1compat._tf.protocols import Session

# The methods of an eager context that only store functions and look them up.
_FUNCTION_METHODS = (
    "add_c_function",
    "add_function_def",
    "get_c_function",
    "get_function_def",
    "get_graph_debug_info",
    "has_function",
    "list_function_names",
    "remove_function",
)
# Guards where functions are stored. It is reentrant, because the garbage collector removes them.
_lock = threading.RLock()
# Has `is_own` while the kernel in this thread finishes a call of one of the layer's functions.
_python_call = threading.local()


def private_config(script_config: tf.compat.v1.ConfigProto) -> tf.compat.v1.ConfigProto:
    """The configuration for one of the layer's own Sessions.

    Args:
        script_config: That of the script's Session.

    Returns:
        A new ConfigProto with the script's CPU devices, thread limits and pools, and no GPU.
    """
    config = tf.compat.v1.ConfigProto(
        device_count={"CPU": max(script_config.device_count.get("CPU", 1), 1), "GPU": 0},
        inter_op_parallelism_threads=script_config.inter_op_parallelism_threads,
        intra_op_parallelism_threads=script_config.intra_op_parallelism_threads,
        use_per_session_threads=script_config.use_per_session_threads,
        session_inter_op_thread_pool=script_config.session_inter_op_thread_pool,
    )
    config.experimental.use_numa_affinity = script_config.experimental.use_numa_affinity
    config.experimental.disable_thread_spinning = script_config.experimental.disable_thread_spinning
    return config


def private_session(graph: tf.Graph, script_config: tf.compat.v1.ConfigProto) -> Session:
    """A Session for a graph of the layer's own, which leaves the accelerators to the script."""
    config = private_config(script_config)
    # The graph only makes datasets, and each of its ops runs once.
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    return tf.compat.v1.Session(graph=graph, config=config)


def prepare_tracing(script_config: tf.compat.v1.ConfigProto) -> None:
    """Lets functions be traced without starting the eager context. Call it before compiling.

    The eager context stays the script's to configure and start. Until it starts, a second context
    with one CPU and one thread stores the functions. Later calls do nothing.

    Args:
        script_config: That of the script's Session.
    """
    eager = private.lookup("eager_context")()
    with _lock:
        if eager._initialized or "ensure_initialized" in vars(eager):
            return
        config = private_config(script_config)
        config.device_count["CPU"] = 1
        config.inter_op_parallelism_threads = 1  # This pool is the context's own, and stays idle.
        store = type(eager)(config=config)
        store.set_visible_devices(store.list_physical_devices("CPU"))
        store.ensure_initialized()
        # Destroying a context joins its threads, for which a forked child would wait for ever.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(store))
        _FunctionStore(eager, store).attach()
        _lend_to_own_calls(store)


def numpy_function(function: Callable[..., Any], inputs: Sequence[Any], dtypes: Any) -> Any:
    """Like `tf.numpy_function`, but after `prepare_tracing` it does not start the eager context."""

    def call(*values: Any) -> Any:
        try:
            return function(*values)
        finally:
            _python_call.is_own = True

    return tf.numpy_function(call, inputs, dtypes)


def _lend_to_own_calls(store: Any) -> None:
    """The kernel asks for a context after every call, though only `tf.py_function` uses it."""
    registry = private.lookup("py_funcs")
    stock = type(registry)

    def context(self: Any) -> Any:
        is_own = vars(_python_call).pop("is_own", False)
        return store._handle if is_own else stock._ctx.fget(self)

    registry.__class__ = type(stock.__name__, (stock,), {"_ctx": property(context)})


class _FunctionStore:
    """Holds the eager context's functions in another context, and hands them over at its start."""

    def __init__(self, eager: Any, store: Any) -> None:
        self._eager, self._holder = eager, store

    def attach(self) -> None:
        """Overrides the eager context's methods until it starts."""
        # TensorFlow counts the references to a function under this, which the start would change.
        stable = {"function_scope_id": self._holder.function_scope_id}
        self._eager.__class__ = type("Context", (type(self._eager),), stable)
        for name in _FUNCTION_METHODS:
            setattr(self._eager, name, functools.partial(self._call, name))
        self._eager.ensure_initialized = self._start

    def _call(self, name: str, *args: Any, **kwargs: Any) -> Any:
        with _lock:
            return getattr(type(self._holder), name)(self._holder, *args, **kwargs)

    def _start(self) -> None:
        eager = self._eager
        with _lock:
            if eager._initialized:  # Also where `add_function_def`, below, calls this again.
                return
            type(eager).ensure_initialized(eager)
            store = self._holder
            for name in store.list_function_names():
                # The garbage collector may remove a function at any point of this loop.
                with contextlib.suppress(tf.errors.NotFoundError):
                    type(eager).add_function_def(eager, store.get_function_def(name))
                    store.remove_function(name)
            self._holder = eager
            for name in (*_FUNCTION_METHODS, "ensure_initialized"):
                delattr(eager, name)
