"""What hidden ops cost the graph that holds them. `tests/parity/test_exports.py` has the rest."""

import tensorflow.compat.v1 as tf

from tf1compat._tf.hidden_ops import hidden_ops


def test_building_an_op_beside_hidden_functions_does_not_export_the_graph(monkeypatch):
    exports = []
    with tf.Graph().as_default() as graph:
        versions = graph.graph_def_versions
        hidden = hidden_ops(graph)
        monkeypatch.setattr(graph, "_as_graph_def", lambda *args, **kwargs: exports.append(args))
        with hidden.building():
            tf.data.Dataset.range(3).map(lambda number: number + 1).take(2)
        tf.add(1, 2)

    assert hidden.functions
    assert not exports
    assert graph.graph_def_versions == versions
