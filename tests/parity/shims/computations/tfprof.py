"""`contrib.tfprof`."""

import os
import tempfile

import tensorflow as tf


def model():
    weights = tf.get_variable("layer/weights", [3, 4])
    tf.get_variable("frozen", [5], trainable=False)
    return tf.matmul(tf.ones([2, 3]), weights, name="product")


def options():
    analyzer = tf.contrib.tfprof.model_analyzer
    names = (
        "ALL_ADVICE FLOAT_OPS_OPTIONS PRINT_ALL_TIMING_MEMORY TRAINABLE_VARS_PARAMS_STAT_OPTIONS"
    )
    return [getattr(analyzer, name) for name in names.split()]


def analyses():
    analyzer, graph = tf.contrib.tfprof.model_analyzer, model().graph
    only_product = dict(analyzer.FLOAT_OPS_OPTIONS, show_name_regexes=["product"])
    with tempfile.TemporaryDirectory() as folder:
        tf.contrib.tfprof.tfprof_logger.write_op_log(graph, folder)
        files = os.listdir(folder)
    return [
        analyzer.print_model_analysis(graph).total_parameters,
        analyzer.print_model_analysis(graph, tfprof_options=only_product).total_float_ops,
        sorted(analyzer.advise(graph).checkers),
        files,
    ]


def profile_context():
    product, builder = model(), tf.profiler.ProfileOptionBuilder
    options = builder(builder.trainable_variables_parameter()).with_empty_output().build()
    with tempfile.TemporaryDirectory() as folder, tf.Session() as session:
        session.run(tf.global_variables_initializer())
        with tf.contrib.tfprof.ProfileContext(folder, trace_steps=[1], dump_steps=[2]) as context:
            context.add_auto_profiling("scope", options, [1])
            for _ in range(4):
                session.run(product)
            context.trace_next_step()
            context.dump_next_step()
            session.run(product)
        profiles = context.get_profiles("scope")
        return sorted(os.listdir(folder)), {s: p.total_parameters for s, p in profiles.items()}


COMPUTATIONS = [options, analyses, profile_context]
