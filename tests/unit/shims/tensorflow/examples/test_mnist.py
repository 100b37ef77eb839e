import numpy as np
import pytest
from tensorflow.examples.tutorials.mnist import input_data

from tests.parity.shims.computations.mnist import write_mnist


def test_mnist_fetches_missing_files_and_names_a_failure(tmp_path):
    url = f"{tmp_path.as_uri()}/"
    with pytest.raises(OSError, match=r"train-images-idx3-ubyte\.gz is missing"):
        input_data.read_data_sets("copy", source_url=url)
    write_mnist(tmp_path)
    mnist = input_data.read_data_sets("copy", validation_size=1, source_url=url)
    assert [part.num_examples for part in mnist] == [6, 1, 2]
    assert np.shape(input_data.read_data_sets("", True).test.next_batch(2, True)[0]) == (2, 784)
