import pytest
import tensorflow as tf

from tf1compat._compiler.backends.session import Target
from tf1compat._compiler.frontend.network import Network
from tf1compat._diagnostics.reasons import Unsupported
from tf1compat._runtime.graph_state import GraphState


def compiled(addend, target):
    tf.train.batch([tf.train.range_input_producer(4).dequeue() + addend], 2)
    state = GraphState.of(tf.get_default_graph())
    return state.compile(Network(state.runners), target).main


def test_a_variable_that_may_be_on_an_accelerator_is_refused():
    with pytest.raises(Unsupported, match="another device"):
        compiled(tf.Variable(1), Target(has_accelerator=True))


@pytest.mark.parametrize("addend", [tf.constant, tf.Variable])
def test_only_datasets_that_need_its_state_are_built_in_the_scripts_graph(addend):
    program = compiled(addend(1), Target()).program
    assert (program.graph is tf.get_default_graph()) == (addend is tf.Variable)
