"""`contrib.eager`, and `contrib.summary`, which goes with it."""

import glob
import tempfile

import numpy as np
import tensorflow as tf
from tensorflow.python.eager.context import eager_mode

from tests.parity.shims.results import evaluate, probe, ramp

TOLERANCE = 1e-5


def eagerly(computation):
    def run():
        with eager_mode(), tf.variable_scope(computation.__name__):
            return computation()

    run.__name__ = computation.__name__
    return run


def outcome(function, *args, **kwargs):
    try:
        function(*args, **kwargs)
    except (RuntimeError, TypeError, ValueError, tf.errors.OpError) as error:
        return type(error).__name__


def dense(units=2, **kwargs):
    return tf.layers.Dense(units, kernel_initializer=tf.constant_initializer(0.5), **kwargs)


def network(*layers, name=None):
    class MyNet(tf.contrib.eager.Network):
        def __init__(self):
            super().__init__(name=name)
            self.parts = [self.track_layer(layer) for layer in layers]

        def call(self, x):
            for layer in reversed(self.parts):
                x = layer(x)
            return x

    return MyNet()


def names(net):
    net(tf.ones([1, 2]))
    layers = [layer.name for layer in net.layers]
    return [net.name, net.scope_name, layers, [variable.name for variable in net.variables]]


def network_names():
    shared, used = dense(), dense()
    used(tf.ones([1, 2]))
    results = [
        names(network(dense(), dense())),
        names(network(dense(name="a"), dense(), network(dense()), network(dense()))),
        names(network(network(dense(), name="inner"), name="outer")),
        names(network(shared, shared)),
        names(network(dense(), shared, used)),
        names(tf.contrib.eager.Sequential([dense(), tf.nn.relu, dense()])),
    ]
    with tf.variable_scope("scope"):
        results.append(names(network(dense())))
        built_elsewhere = network(dense())
    return [*results, names(built_elsewhere)]


@eagerly
def network_names_when_eager():
    return network_names()


def network_values():
    inner = network(dense(kernel_regularizer=tf.nn.l2_loss))
    layers = [inner, tf.layers.BatchNormalization(), tf.tanh, tf.layers.Dropout(1 - 1e-9)]
    net = tf.contrib.eager.Sequential([*layers, lambda x, training: x + float(training)])
    outputs = [net(tf.constant(ramp(3, 2)), training=False), *net.losses]
    kinds = [net.trainable_variables, net.non_trainable_variables]
    return probe(outputs), [[v.name for v in kind] for kind in kinds]


def network_errors():
    net = network(dense(name="a"))
    names(network(dense(), name="taken"))
    return [
        outcome(net.track_layer, dense(name="a")),
        outcome(net.track_layer, tf.nn.relu),
        outcome(net.get_layer),
        outcome(net.get_layer, name="b"),
        outcome(net.get_layer, index=1),
        outcome(net.add_variable, "v", []),
        outcome(net.add_loss, tf.ones([])),
        outcome(lambda: net.name),
        outcome(network, name="a/b"),
        outcome(names, network(dense(), name="taken")),
        outcome(tf.contrib.eager.Sequential, [1]),
        outcome(tf.contrib.eager.save_network_checkpoint, net, "unused"),
        net.get_layer("a") is net.get_layer(index=0),
    ]


@eagerly
def network_checkpoints():
    tfe, x = tf.contrib.eager, tf.ones([1, 2])
    saved, built, unbuilt = (network(dense(), network(dense())) for _ in range(3))
    saved(x), built(x)
    for variable in saved.variables:
        variable.assign(ramp(*variable.shape.as_list()))
    with tempfile.TemporaryDirectory() as folder:
        tfe.save_network_checkpoint(saved, folder + "/network_checkpoints_my_net_2")
        path = tfe.save_network_checkpoint(saved, folder, global_step=3)
        tfe.restore_network_checkpoint(built, path)
        tfe.restore_network_checkpoint(unbuilt, folder)
        stored = [path[len(folder) :], tf.train.list_variables(path)]
    return stored, [net(x).numpy() for net in (saved, built, unbuilt)]


@eagerly
def savers():
    tfe = tf.contrib.eager
    weight = tfe.Variable([1.0, 2.0], name="weight")
    with tempfile.TemporaryDirectory() as folder:
        path = tfe.Saver([weight]).save(folder + "/model", global_step=2)
        weight.assign([0, 0])
        tfe.Saver([weight]).restore(path)
        with tfe.restore_variables_on_create(path):
            again = tfe.Variable([0.0, 0.0], name="weight")
        with tfe.restore_variables_on_create(path, lambda name: "savers/weight"):
            mapped = tf.get_variable("mapped", [2])
        with tfe.restore_variables_on_create(path, lambda name: "absent"):
            error = outcome(tfe.Variable, 0.0)
    return [v.numpy() for v in (weight, again, mapped)], error


@eagerly
def training():
    tfe = tf.contrib.eager
    net, scale = network(dense(1)), tfe.Variable(2.0, name="scale")
    optimizer, losses = tf.train.MomentumOptimizer(0.1, 0.5), []

    def loss(x):
        return tf.reduce_mean(tf.square(scale * net(x) - 1))

    for x in tfe.Iterator(tf.data.Dataset.from_tensor_slices(ramp(6, 2)).batch(2)):
        value, gradients = tfe.implicit_value_and_gradients(loss)(x)
        optimizer.apply_gradients(gradients)
        losses.append(value.numpy())
    last = {v.name: gradient.numpy() for gradient, v in tfe.implicit_gradients(loss)(x)}
    slope = tfe.gradients_function(lambda x: x * x)(3.0)[0].numpy()
    return losses, last, slope, len(tfe.get_optimizer_variables(optimizer))


def saver_in_a_graph():
    return outcome(tf.contrib.eager.Saver, [])


def updated_metrics():
    metrics, scores = tf.contrib.eager.metrics, np.abs(ramp(3, 3))
    calls = [
        (metrics.Mean("a mean"), [[1.0, 3.0, 8.0]]),
        (metrics.Mean(dtype=tf.float32), [[1.0, 3.0, 8.0], [1.0, 0.5, 0.0]]),
        (metrics.Accuracy(), [[1, 2, 3], [1, 0, 3]]),
        (metrics.BinaryAccuracy(0.5), [[1.0, 1.0, 1.0], scores[0]]),
        (metrics.CategoricalAccuracy(), [np.eye(3), scores]),
        (metrics.SparseAccuracy(), [[2, 2, 0], scores, [1.0, 2.0, 4.0]]),
    ]
    return [(metric, metric(*map(tf.constant, arguments))) for metric, arguments in calls]


@eagerly
def metrics_when_eager():
    metrics = [metric for metric, _ in updated_metrics()]
    results = [metric.result().numpy() for metric in metrics]
    first, other = metrics[0], tf.contrib.eager.metrics.Mean("a mean")
    other(100.0)
    first.aggregate([other])
    results.append(first.result().numpy())
    first.init_variables()
    first(5.0)
    return results, first.result().numpy(), [metric.name for metric in metrics]


def metrics_in_a_graph():
    updates = updated_metrics()
    with tf.Session() as session:
        session.run([metric.init_variables() for metric, _ in updates])
        session.run([update for _, update in updates])
        results = session.run([metric.result() for metric, _ in updates])
    return results, [v.name for v in tf.local_variables()], evaluate(tf.global_variables())


def scalars_in(folder):
    (path,) = glob.glob(folder + "/events*")
    events = tf.train.summary_iterator(path)
    return [(e.step, value.tag, value.simple_value) for e in events for value in e.summary.value]


@eagerly
def summaries_when_eager():
    summary, mean = tf.contrib.summary, tf.contrib.eager.metrics.Mean("mean")
    step = tf.train.get_or_create_global_step()
    with tempfile.TemporaryDirectory() as folder, summary.create_file_writer(folder).as_default():
        summary.scalar("unrecorded", 1.0)
        with summary.record_summaries_every_n_global_steps(2):
            for value in 1.0, 2.0, 6.0:
                summary.scalar("value", mean(value))
                mean.result()
                step.assign_add(1)
        summary.flush()
        return scalars_in(folder), bool(summary.should_record_summaries())


def summaries_in_a_graph():
    summary = tf.contrib.summary
    with tempfile.TemporaryDirectory() as folder, summary.create_file_writer(folder).as_default():
        with summary.always_record_summaries(), tf.Session() as session:
            summary.scalar("value", 2.0, family="family", step=7)
            summary.initialize()
            session.run(summary.all_summary_ops())
            session.run(summary.flush())
        return scalars_in(folder)


COMPUTATIONS = [
    network_names,
    network_names_when_eager,
    network_values,
    network_errors,
    network_checkpoints,
    savers,
    training,
    saver_in_a_graph,
    metrics_when_eager,
    metrics_in_a_graph,
    summaries_when_eager,
    summaries_in_a_graph,
]
