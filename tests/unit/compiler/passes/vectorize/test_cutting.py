"""An op without a vector form takes only what it needs row by row, and gives the same bits."""

import numpy as np
import pytest
import tensorflow as tf

from tests.files import example
from tests.unit.compiler.passes.vectorize.test_rules import LENGTHS, bits, run, session_for, usual
from tf1compat._compiler.passes.vectorize.cutting import split
from tf1compat._graph.function import Function, called_functions


def parts(body, column):
    spec = tf.TensorSpec(column.shape[1:], tf.as_dtype(column.dtype))
    row = Function.trace(body, (spec,))
    return row, split(row, aligned=False, pads=False, may_loop=True)


def loops(chunk):
    """For each loop, the types of the ops in its step. A second While takes the last few rows."""
    found = [op for op in chunk.ops if op.type.endswith("While")][::2]
    return [{node.op for f in called_functions([op]) for node in f.node_def} for op in found]


def exactly(body, column):
    """The loops of a function that needs no map over rows, once its results are compared."""
    row, (head, chunk) = parts(body, column)
    assert head.is_identity
    with session_for(row) as session:
        rows = [run(session, row, [value]) for value in column]
    with session_for(chunk) as session:
        for length in (0, *LENGTHS):
            for index, result in enumerate(run(session, chunk, [column[:length]])):
                assert list(map(bits, result)) == [bits(r[index]) for r in rows[:length]]
    return loops(chunk)


def squares(x, times):
    for _ in range(times):
        x = tf.square(x)
    return x


@pytest.mark.parametrize(
    "body",
    [
        lambda x: [tf.square(tf.expm1(x))],
        lambda x: [tf.expm1(tf.square(x))],
        lambda x: [tf.square(tf.expm1(tf.square(x[0])) + x)],
        lambda x: [tf.square(x), tf.expm1(x[1]), tf.reduce_sum(x), tf.nn.softmax(x)],
    ],
    ids=["first", "last", "middle", "side branches"],
)
def test_only_the_ops_without_a_rule_are_in_the_loop(body):
    (loop,) = exactly(body, usual([11]))
    assert "Expm1" in loop and "Square" not in loop


@pytest.mark.parametrize(("between", "count"), [(2, 1), (9, 2)])
def test_loops_are_joined_unless_many_ops_lie_between_them(between, count):
    assert len(exactly(lambda x: [tf.sin(squares(tf.tanh(x), between))], usual([3]))) == count


def test_tensors_of_unknown_shape_stay_inside_their_loop():
    def body(x):
        positive = tf.boolean_mask(tf.square(x) - 1, x > 0)
        padded = tf.pad(positive, [[0, 5 - tf.size(positive)]])
        return [tf.abs(tf.ensure_shape(padded, [5]))]

    (loop,) = exactly(body, usual([5]))
    assert {"Where", "Pad"} <= loop and not {"Square", "Abs"} & loop


def test_a_cond_whose_branch_could_fail_runs_in_the_loop():
    def body(x):
        number = tf.to_int32(x[0] * 2)
        return [tf.cond(number > 0, lambda: 9 // number, lambda: 7) + 1]

    (loop,) = exactly(body, usual([1]))
    assert {"Switch", "FloorDiv"} <= loop


def test_a_loop_takes_variable_length_features_from_the_parsed_chunk():
    def body(record):
        ids = tf.parse_single_example(record, {"ids": tf.VarLenFeature(tf.int64)})["ids"].values
        return [tf.reduce_sum(tf.unique(ids).y)]

    records = [example(ids=[3, 4, 3]), example(), example(ids=[5])]
    (loop,) = exactly(body, np.resize(np.array(records, object), 64))
    assert "ParseExampleV2" not in loop


def test_an_assert_in_a_loop_fails_the_chunk_under_its_own_name():
    def body(x):
        check = tf.raw_ops.Assert(condition=x < 9, data=[tf.where([x > 0])], name="check")
        with tf.control_dependencies([check]):
            return [x * 2 + 1]

    _, (_, chunk) = parts(body, usual([]))
    with session_for(chunk) as session:
        assert run(session, chunk, [[1, 2]])[0].tolist() == [3, 5]
        with pytest.raises(tf.errors.InvalidArgumentError, match="node check/"):
            run(session, chunk, [[1, 10]])


@pytest.mark.parametrize(
    "source",
    [
        lambda x: x + tf.random_uniform([], seed=1),
        lambda x: tf.reshape(tf.py_func(np.sort, [x], tf.float32), [4]),
        lambda x: tf.while_loop(lambda y: y[0] < 9, lambda y: y + 1, [x]),
    ],
    ids=["seeded", "py_func", "while"],
)
def test_an_op_that_may_not_run_in_a_loop_stays_in_the_map(source):
    _, (head, chunk) = parts(lambda x: [tf.sin(squares(source(x), 5))], usual([4]))
    assert not head.is_identity and "Square" in chunk.kinds and len(loops(chunk)) == 1


def test_there_is_no_loop_where_copying_its_values_costs_more_than_it_saves():
    assert parts(lambda x: [tf.nn.softmax(x)], usual([16000]))[1] is None
