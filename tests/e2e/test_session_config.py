"""The layer stays within the script's ConfigProto. Pools and contexts are per process."""

import json
import sys

import pytest
import tensorflow as tf

from tests import launching
from tests.parity.harness import on_tf_data, started
from tests.parity.pipelines import indices
from tf1compat._tf.session_config import private_config

SCRIPT = """
    import gc, json, os
    import numpy
    import tensorflow as tf
    from tensorflow.python.eager import context
    from tf1compat._diagnostics import report
    from tf1compat._tf import session_config

    seen = {}
    config = tf.ConfigProto(
        device_count={"CPU": 2}, inter_op_parallelism_threads=3, intra_op_parallelism_threads=5
    )
    _, line = tf.TextLineReader().read(tf.train.string_input_producer(["numbers.txt"]))
    batch = tf.train.batch([tf.string_to_number(line) / 4], 2)
    with tf.Session(config=config) as session:
        before = len(os.listdir("/proc/self/task"))
        session_config.prepare_tracing(config)
        private = tf.Session(graph=tf.Graph(), config=session_config.private_config(config))
        with private.graph.as_default():
            tf.data.Dataset.range(1).map(lambda x: x + 1)
        seen["new_threads"] = len(os.listdir("/proc/self/task")) - before

        tf.train.start_queue_runners(session)
        seen["rows"] = [session.run(batch).tolist(), report.pipelines()[0].engine]
        seen["started"] = context.context()._initialized

        double = tf.function(lambda x: 2 * x).get_concrete_function(tf.TensorSpec([]))
        tf.config.threading.set_inter_op_parallelism_threads(4)
        seen["py_function"] = float(session.run(tf.py_function(double, [3.0], tf.float32)))
        seen["eager"] = [
            len(tf.config.list_logical_devices("CPU")),
            context.context().config.inter_op_parallelism_threads,
        ]
        model = tf.keras.Sequential([tf.keras.layers.ReLU()])
        seen["keras"] = model.predict(-numpy.ones([1, 1])).tolist()
    with tf.Session() as session:
        tf.train.start_queue_runners(session)
        cpus = [device for device in session.list_devices() if device.device_type == "CPU"]
        seen["second_session"] = [len(cpus), session.run(batch).tolist()]
    del double
    gc.collect()
    print(json.dumps(seen))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="It counts threads in /proc.")
def test_compiling_leaves_the_eager_context_and_the_pools_to_the_script():
    launching.write({"script.py": SCRIPT, "numbers.txt": "1\n2\n"})
    process = launching.run("script.py", through=launching.COMMAND)
    assert "Traceback" not in process.stderr
    assert json.loads(process.stdout) == {
        "rows": [[0.25, 0.5], "data"],
        "new_threads": 1,  # The idle thread of the context that stores the functions.
        "started": False,
        "py_function": 6,
        "eager": [1, 4],
        "keras": [[0]],
        "second_session": [1, [0.25, 0.5]],
    }


@pytest.mark.skipif(sys.platform != "linux", reason="It forks.")
def test_a_child_forked_after_tracing_exits():
    script = """
        import os, signal
        import tensorflow as tf
        from tf1compat._tf.session_config import prepare_tracing

        prepare_tracing(tf.ConfigProto())
        dataset = tf.data.Dataset.range(1).map(lambda x: x + 1)
        if os.fork():
            print(os.wait()[1])
        else:
            signal.alarm(60)
    """
    launching.write({"script.py": script})
    assert launching.output("script.py", through=launching.COMMAND) == "0"


def test_private_sessions_keep_the_thread_limits_and_get_no_gpu():
    threads = {
        "inter_op_parallelism_threads": 1,
        "intra_op_parallelism_threads": 2,
        "use_per_session_threads": True,
        "session_inter_op_thread_pool": [{"num_threads": 3, "global_name": "input"}],
    }
    script = tf.ConfigProto(
        device_count={"CPU": 2, "GPU": 1},
        gpu_options={"visible_device_list": "1"},
        log_device_placement=True,
        **threads,
    )
    expected = tf.ConfigProto(device_count={"CPU": 2, "GPU": 0}, experimental={}, **threads)
    assert private_config(script) == expected


def test_a_traced_call_that_only_dequeues_has_a_trace_for_the_profiler():
    batch, metadata = tf.train.batch([indices(4)], 2), tf.RunMetadata()
    options = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE)
    with on_tf_data(), started() as (session, _):
        assert session.run(batch, options=options, run_metadata=metadata).tolist() == [0, 1]
    assert metadata.step_stats.dev_stats
