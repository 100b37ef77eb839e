"""`tf.contrib.seq2seq`: attention, decoders that loop in the graph, and beam search.

The classes keep the private attributes of TF 1.15, because projects subclass them.
"""

from tf1compat.shims._core import Alias, Package

_NAME = "tensorflow.contrib.seq2seq"
_TODAY = "tf.keras.layers.RNN with tf.keras.layers.Attention, or keras_hub.samplers"
_FILES = (
    "attention", "attention_wrapper", "beam_search", "beams", "decoder", "helpers", "loss",
    "monotonic_attention",
)  # fmt: skip

# Names that projects import although they were not public: old module -> file here -> names.
_UNPUBLISHED = {
    "attention_wrapper": {
        "attention": """_BaseAttentionMechanism _bahdanau_score _luong_score _maybe_mask_score
            _prepare_memory""",
        "attention_wrapper": "_compute_attention",
        "monotonic_attention": "_BaseMonotonicAttentionMechanism _monotonic_probability_fn",
    },
    "beam_search_decoder": {
        "beam_search": "_beam_search_step _get_scores _length_penalty _mask_probs",
        "beams": "gather_tree_from_array",
    },
    "helper": {"helpers": "_unstack_ta", "sampling": "bernoulli_sample categorical_sample"},
}

SHIMS = [
    Package(_NAME, [f"{__name__}._{file}" for file in _FILES], _TODAY),
    *(
        Alias(f"{_NAME}.python.ops.{module}.{name}", f"{__name__}._{file}:{name}", _TODAY)
        for module, files in _UNPUBLISHED.items()
        for file, names in files.items()
        for name in names.split()
    ),
    *(
        Alias(
            f"{_NAME}.python.ops.{module}._transpose_batch_time",
            ".tensorflow.contrib.rnn._base:transpose_batch_time",
            "tf.transpose",
        )
        for module in ("decoder", "helper")
    ),
    *(
        Alias(
            f"{_NAME}.python.ops.{module}._zero_state_tensors",
            "tensorflow.python.ops.rnn_cell_impl:_zero_state_tensors",
            "tf.zeros",
        )
        for module in ("attention_wrapper", "decoder")
    ),
]
