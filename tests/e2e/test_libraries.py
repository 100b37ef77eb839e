"""The shims of the libraries around TensorFlow, where a test is too slow for tests/unit."""

import pickle


def test_what_is_wrapped_can_be_sent_to_another_process():
    from sklearn import base, manifold, metrics

    assert pickle.loads(pickle.dumps(metrics.f1_score)) is metrics.f1_score
    assert base.clone(pickle.loads(pickle.dumps(manifold.TSNE(n_iter=300)))).max_iter == 300
