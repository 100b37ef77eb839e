import pytest
import tensorflow as tf
from tensorflow.contrib import training


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: training.bucket([1], 0, [2], 2), "batch_size must have exactly num_buckets"),
        (lambda: training.bucket([], 0, 2, 2), "no tensors"),
        (lambda: training.bucket([1], 0, 2, 2, keep_input=[True]), "keep_input must be a scalar"),
        (lambda: training.bucket([tf.placeholder(tf.int32, [None])], 0, 2, 2), "dynamic_pad"),
        (lambda: training.bucket_by_sequence_length(1, [1], 2, [3, 3]), "must be increasing"),
        (lambda: training.HParams(sizes=[]), "'sizes' cannot be an empty list"),
        (lambda: training.HParams(n=1).parse("n=x"), "'n' is of type int, but got 'x'"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
