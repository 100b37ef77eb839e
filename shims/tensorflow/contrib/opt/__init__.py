"""`tf.contrib.opt`. Each file of optimizers is loaded when one of them is first used."""

from tf1compat.shims._core import Alias, Package

_NAME = "tensorflow.contrib.opt"
_KERAS = "tf.keras.optimizers"
_DECAY = f"the weight_decay argument of {_KERAS}.Optimizer"
_CUSTOM = f"a subclass of {_KERAS}.Optimizer"
_SCHEDULES = "python.training.sign_decay"

# File -> name -> what to use today.
_FILES = {
    "_adam": {
        "AdaMaxOptimizer": f"{_KERAS}.Adamax",
        "LazyAdamOptimizer": f"{_KERAS}.Adam, which updates every row",
        "NadamOptimizer": f"{_KERAS}.Nadam",
    },
    "_external": {
        "ExternalOptimizerInterface": "tf.GradientTape, called from the optimizer's objective",
        "ScipyOptimizerInterface": "scipy.optimize.minimize with tf.GradientTape",
    },
    "_signs": {
        "AddSignOptimizer": _CUSTOM,
        "PowerSignOptimizer": _CUSTOM,
        f"{_SCHEDULES}.get_cosine_decay_fn": f"{_KERAS}.schedules.CosineDecay",
        f"{_SCHEDULES}.get_linear_decay_fn": f"{_KERAS}.schedules.PolynomialDecay",
    },
    "_weight_decay": {
        "AdamWOptimizer": f"{_KERAS}.AdamW",
        "DecoupledWeightDecayExtension": _DECAY,
        "MomentumWOptimizer": _DECAY,
        "extend_with_decoupled_weight_decay": _DECAY,
    },
    "_wrappers": {
        "MovingAverageOptimizer": f"the use_ema argument of {_KERAS}.Optimizer",
        "VariableClippingOptimizer": "tf.keras.constraints.MaxNorm",
    },
}

SHIMS = [
    Package(_NAME, [], _KERAS),
    *(
        Alias(f"{_NAME}.{name}", f"{__name__}.{file}:{name.rpartition('.')[2]}", today)
        for file, names in _FILES.items()
        for name, today in names.items()
    ),
]
