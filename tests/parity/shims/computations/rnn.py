"""`contrib.rnn`: two steps of each cell, with the options that change its variables or values."""

import tensorflow as tf

from tests.parity.shims.results import evaluate, probe, ramp

TOLERANCE = 1e-4


def two_steps(cell, inputs, state=None):
    state = cell.zero_state(2, tf.float32) if state is None else state
    _, state = cell(inputs, state)
    with tf.variable_scope(tf.get_variable_scope(), reuse=True):
        output, state = cell(inputs, state)
    return [output, *tf.nest.flatten(state)]


def probe_cells(cells, shape=(2, 2)):
    outputs = {}
    for name, cell in cells.items():
        with tf.variable_scope(name):
            outputs[name] = two_steps(cell, tf.constant(ramp(*shape)))
    return probe(outputs)


def block_cells():
    rnn = tf.contrib.rnn
    return probe_cells({
        "lstm": rnn.LSTMBlockCell(2),
        "peephole": rnn.LSTMBlockCell(1, 0.5, cell_clip=0.1, use_peephole=True),
        "gru": rnn.GRUBlockCell(2),
        "gru2": rnn.GRUBlockCellV2(cell_size=1),
    })  # fmt: skip


def fused_cells():
    rnn, steps, lengths = tf.contrib.rnn, tf.constant(ramp(3, 3, 1)), [2, 0, 1]
    state = tf.constant(ramp(3, 1)), tf.constant(-ramp(3, 1))
    backwards = rnn.TimeReversedFusedRNN(rnn.FusedRNNCellAdaptor(rnn.BasicRNNCell(1)))
    return probe([
        rnn.LSTMBlockFusedCell(1)(steps, dtype=tf.float32),
        rnn.LSTMBlockFusedCell(1, use_peephole=True)(steps, state, sequence_length=lengths),
        backwards(steps, dtype=tf.float32),
    ])  # fmt: skip


def normalized_cells():
    from tensorflow.contrib.rnn.python.ops.rnn_cell import LayerNormLSTMCell, WeightNormLSTMCell

    rnn, options = tf.contrib.rnn, {"use_peepholes": True, "num_proj": 1, "proj_clip": 0.2}
    return probe_cells(
        {
            "basic": rnn.LayerNormBasicLSTMCell(3),
            "off": rnn.LayerNormBasicLSTMCell(1, layer_norm=False),
            "full": LayerNormLSTMCell(3, cell_clip=0.4, layer_norm=True, **options),
            "weight": WeightNormLSTMCell(2, **options),
            "coupled": rnn.CoupledInputForgetGateLSTMCell(2, state_is_tuple=False, **options),
        },
        shape=(2, 1),
    )


def lstm_variants():
    rnn, inputs = tf.contrib.rnn, tf.constant(ramp(2, 2))
    convolution = rnn.Conv1DLSTMCell(input_shape=[2, 1], output_channels=1, kernel_shape=[2])
    return probe([
        two_steps(rnn.NASCell(2, num_proj=1, use_bias=True), inputs),
        two_steps(rnn.GLSTMCell(2, num_proj=2, number_of_groups=2, activation=tf.sin), inputs),
        two_steps(rnn.PhasedLSTMCell(3, use_peepholes=True), (inputs[:, :1], inputs)),
        two_steps(convolution, inputs[:, :, None]),
    ])  # fmt: skip


def light_cells():
    names = "UGRNNCell", "SRUCell", "IndRNNCell", "IndyGRUCell", "IndyLSTMCell"
    cells = {name: getattr(tf.contrib.rnn, name)(2) for name in names}
    return probe_cells({**cells, "plus": tf.contrib.rnn.IntersectionRNNCell(2, 2)}, shape=(2, 1))


def wrappers():
    rnn = tf.contrib.rnn
    return probe_cells({
        "attention": rnn.AttentionCellWrapper(rnn.BasicLSTMCell(1), 2, attn_size=2),
        "highway": rnn.HighwayWrapper(rnn.BasicRNNCell(2), couple_carry_transform_gates=False),
    })  # fmt: skip


def frequency_cells():
    rnn, inputs = tf.contrib.rnn, tf.constant(ramp(2, 3))
    options = {"use_peepholes": True, "feature_size": 2, "frequency_skip": 1}
    grid = rnn.GridLSTMCell(1, num_frequency_blocks=[2], **options)
    both_ways = rnn.BidirectionalGridLSTMCell(
        1,
        share_time_frequency_weights=True,
        feature_size=2,
        frequency_skip=1,
        num_frequency_blocks=[2],
        couple_input_forget_gates=True,
        backward_slice_offset=1,
    )

    def step(cell, sizes):
        return cell(inputs, tf.nest.map_structure(lambda n: tf.constant(ramp(2, n)), sizes))

    return probe([
        step(rnn.TimeFreqLSTMCell(1, num_unit_shards=3, **options), 4),
        step(grid, grid.state_size),
        step(both_ways, both_ways.state_size),
    ])  # fmt: skip


def initial_values():
    """The variables that start from a constant, in the order of their creation."""
    rnn, inputs = tf.contrib.rnn, tf.ones([2, 1])
    cells = [
        rnn.LSTMBlockCell(1),
        rnn.GRUBlockCell(1),
        rnn.IndyGRUCell(1),
        rnn.LayerNormBasicLSTMCell(1, norm_gain=2.0, norm_shift=3.0),
        rnn.HighwayWrapper(rnn.SRUCell(1), False, carry_bias_init=4.0),
    ]
    with tf.variable_scope("net", initializer=tf.constant_initializer(9.0)):
        for cell in cells:
            cell(inputs, cell.zero_state(2, tf.float32))
    return evaluate([[tf.constant(v.name), v] for v in tf.global_variables() if "_u" not in v.name])


COMPUTATIONS = [
    block_cells,
    fused_cells,
    normalized_cells,
    lstm_variants,
    light_cells,
    wrappers,
    frequency_cells,
    initial_values,
]
