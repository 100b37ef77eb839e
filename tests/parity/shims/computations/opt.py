"""`contrib.opt`."""

import os
import tempfile

import tensorflow as tf

from tests.parity.shims.results import evaluate, outcome, ramp

TOLERANCE = 1e-5


def moving_average():
    weight = tf.Variable(8.0, name="weight")
    optimizer = tf.contrib.opt.MovingAverageOptimizer(tf.train.GradientDescentOptimizer(0.25), 0.5)
    step = optimizer.minimize(weight * weight)
    with tf.Session() as session, tempfile.TemporaryDirectory() as folder:
        session.run(tf.global_variables_initializer())
        session.run(step)
        session.run(step)
        path = optimizer.swapping_saver().save(session, os.path.join(folder, "swapped"))
        stored = {n: tf.train.load_variable(path, n) for n, _ in tf.train.list_variables(path)}
    return [stored, outcome(optimizer.swapping_saver, [weight])]


def train(make, resource, **options):
    """All variables after three steps on a dense one, and on changing rows of a sparse one."""
    with tf.Graph().as_default(), tf.Session() as session:
        dense = tf.Variable(ramp(2) + 1, name="dense", use_resource=resource)
        sparse = tf.Variable(ramp(3, 1) + 2, name="sparse", use_resource=resource)
        step = tf.train.create_global_step()
        rows = tf.placeholder(tf.int32, [2])
        loss = tf.reduce_sum(tf.sin(3 * dense)) + tf.reduce_sum(tf.sin(tf.gather(sparse, rows)))
        optimizer = make(dense, sparse)
        options = {name: choose(dense) for name, choose in options.items()}
        pairs = optimizer.compute_gradients(loss)
        # On TF 1.15, a weight decay could overtake the computation of the gradients.
        with tf.control_dependencies([gradient for gradient, _ in pairs]):
            update = optimizer.apply_gradients(pairs, step, **options)
        session.run(tf.global_variables_initializer())
        for chosen in [0, 1], [2, 2], [0, 2]:
            session.run(update, {rows: chosen})
        return session.run({variable.op.name: variable for variable in tf.global_variables()})


def adam_variants():
    opt = tf.contrib.opt
    choices = [(opt.NadamOptimizer, True), (opt.NadamOptimizer, False)]
    choices += [(opt.LazyAdamOptimizer, True), (opt.AdaMaxOptimizer, False)]
    return [train(lambda *_, kind=kind: kind(0.3), flag) for kind, flag in choices]


def weight_decay():
    opt = tf.contrib.opt
    extended = opt.extend_with_decoupled_weight_decay(tf.train.AdagradOptimizer)
    return [
        train(lambda *_: opt.AdamWOptimizer(0.1, 0.3), False),
        train(lambda *_: opt.MomentumWOptimizer(0.1, 0.3, 0.5), True),
        train(lambda *_: extended(0.1, learning_rate=0.3), False, decay_var_list=lambda v: [v]),
    ]


def signs():
    from tensorflow.contrib.opt.python.training import sign_decay

    opt, linear = tf.contrib.opt, sign_decay.get_linear_decay_fn(4)
    cosine = sign_decay.get_cosine_decay_fn(4, 1.5, 0.9)
    return [
        train(lambda *_: opt.AddSignOptimizer(0.3, sign_decay_fn=linear), False),
        train(lambda *_: opt.PowerSignOptimizer(0.3), False),
        evaluate([cosine(tf.constant(step)) for step in range(6)]),
    ]


def variable_clipping():
    def make(dense, sparse):
        inner = tf.train.GradientDescentOptimizer(0.3)
        return tf.contrib.opt.VariableClippingOptimizer(inner, {dense: [0], sparse: [1]}, 1.5)

    return train(make, False)


def scipy_interface():
    interface = tf.contrib.opt.ScipyOptimizerInterface
    x, y = tf.Variable([7.0, 7.0], name="x"), tf.Variable([[7.0]], name="y")
    tf.Variable(1.0, name="unused")
    target = tf.placeholder(tf.float32)
    loss = tf.reduce_sum(tf.square(x - target)) + tf.reduce_sum(tf.square(y))
    optimizers = [
        interface(loss, options={"maxiter": 50}),
        interface(loss, [x], var_to_bounds={x: ([1, 4], None)}),
        interface(loss, equalities=[x[1] - 1], inequalities=[x[0] - 5], method="SLSQP"),
    ]
    results = []
    with tf.Session() as session:
        for optimizer in optimizers:
            session.run(tf.global_variables_initializer())
            losses = []
            optimizer.minimize(session, {target: 2}, [loss], loss_callback=losses.append)
            values = session.run(tf.global_variables())
            results.append([losses[0], [value.round(2) for value in values]])
        return [results, outcome(interface(loss, bounds=[]).minimize, session)]


COMPUTATIONS = [
    moving_average,
    adam_variants,
    weight_decay,
    signs,
    variable_clipping,
    scipy_interface,
]
