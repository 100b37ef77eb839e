import numpy as np

from tf1compat._runtime.buffer import RowBuffer


def test_batches_cross_the_edges_of_chunks():
    buffer = RowBuffer()
    for start in (0, 3, 6):
        buffer.put([np.arange(start, start + 3)])
    assert [buffer.take(size)[0].tolist() for size in (2, 5)] == [[0, 1], [2, 3, 4, 5, 6]]
    assert (buffer.take_one(), buffer.rows) == ([7], 1)


def test_a_batch_is_padded_to_its_own_longest_row():
    buffer = RowBuffer(padded=[0])
    buffer.put([np.array([[1, 2, 3], [4, 0, 0]]), np.array([[3], [1]])])
    buffer.put([np.array([[5, 6]]), np.array([[2]])])
    assert buffer.take(1)[0].tolist() == [[1, 2, 3]]
    assert buffer.take(2)[0].tolist() == [[4, 0], [5, 6]]


def test_large_strings_fill_it_before_its_capacity():
    buffer, fullness = RowBuffer(capacity=100), []
    for _ in range(2):
        buffer.put([np.array([bytes(2**24)], object)])
        fullness.append(buffer.is_full())
    assert fullness == [False, True]


def test_behind_a_pool_one_large_chunk_fills_it_until_that_is_begun():
    buffer = RowBuffer(capacity=100, follows_pool=True)
    buffer.put([np.array([bytes(2**24)] * 2, object)])
    assert buffer.is_full()
    buffer.take(1)
    assert not buffer.is_full()
