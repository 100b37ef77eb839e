import pytest
import tensorflow as tf

from tests.parity.shims.results import evaluate


@pytest.mark.parametrize("method", ["map", "map_with_legacy_function"])
def test_map_takes_its_number_of_threads_as_an_int32_tensor(method):
    mapped = getattr(tf.data.Dataset.range(3), method)(tf.square, num_parallel_calls=tf.constant(2))
    assert evaluate(mapped.batch(3).make_one_shot_iterator().get_next()).tolist() == [0, 1, 4]
