"""`contrib.training`'s buckets and hyperparameters."""

import tensorflow as tf

from tests.parity.shims.results import drain, outcome


def buckets():
    results = []
    for options in (
        {"batch_size": 2},
        {"batch_size": [1, 3], "allow_smaller_final_batch": True},
        {"batch_size": 2, "keep_input": None, "num_threads": 1},
    ):
        with tf.Graph().as_default():
            n = tf.train.range_input_producer(9, num_epochs=1, shuffle=False).dequeue()
            if "keep_input" in options:
                options["keep_input"] = n > 2
            row = {"n": n, "dense": tf.range(n), "sparse": tf.SparseTensor([[1]], [n], [2])}
            index, batch = tf.contrib.training.bucket(
                row, n % 2, num_buckets=2, dynamic_pad=True, **options
            )
            batch["sparse"] = tf.sparse_tensor_to_dense(batch["sparse"])
            results.append([batch["dense"].shape.as_list(), drain([index, batch])])
    n = tf.train.range_input_producer(7, num_epochs=1, shuffle=False).dequeue()
    lengths, batch = tf.contrib.training.bucket_by_sequence_length(n, {"n": n}, 2, [1, 4])
    return [results, drain([lengths, batch])]


def hparams():
    def fresh():
        return tf.contrib.training.HParams(n=1, x=0.5, s="a", on=True, ns=[1], xs=(0.5,))

    texts = """n=2,x=3,s=b c,on=0|on=False, n=-1|ns=[1, 2,3],xs=[1e-3]|s=|n = 4,|n=1.5|on=yes|q=1
        |n=1,n=2|n=[1]|ns=1|ns[0]=2|ns=[]|n|s=a/b.c=d||ns=[1"""
    changes = [("n", 2.0), ("x", 2), ("x", "2"), ("s", 1), ("on", 1), ("n", True), ("xs", [1])]
    changes += [("ns", (1,)), ("q", 1), ("n", None)]
    parse_values = tf.contrib.training.parse_values
    return {
        "parse": [outcome(lambda t: str(fresh().parse(t)), t) for t in texts.split("|")],
        "set": [outcome(lambda c: repr(fresh().override_from_dict(dict([c]))), c) for c in changes],
        "get": [outcome(fresh().get, *change) for change in changes],
        "json": fresh().parse_json('{"n": 5, "xs": [2]}').to_json(sort_keys=True),
        "reserved": [outcome(fresh().add_hparam, name, 1) for name in ("n", "values", "new")],
        "indices": [
            outcome(parse_values, text, {"a": int}, ignore_unknown=True)
            for text in ("a[0]=1,a[2]=3,b=1", "a[0]=1,a[0]=2", "a=1,a[0]=2", "a[0]=[1]")
        ],
    }


COMPUTATIONS = [buckets, hparams]
