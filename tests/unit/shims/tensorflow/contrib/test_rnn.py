import pytest
from tensorflow.contrib import rnn


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rnn.OutputProjectionWrapper(rnn.GRUCell(1), 0), "must be positive"),
        (lambda: rnn.stack_bidirectional_rnn([rnn.GRUCell(1)], [], []), "two cells"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
