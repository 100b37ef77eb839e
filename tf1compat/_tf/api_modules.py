"""Every private part of TensorFlow that the shims' own code reads or changes.

`probe` checks the parts that all shims need. The others are checked when their shim is first used,
so a missing one stops only the scripts that need it.
"""

from __future__ import annotations

import functools
import importlib
from types import ModuleType
from typing import Any

from tf1compat._diagnostics.errors import UsageError

# The folders of TensorFlow's implementation. Every other `tensorflow.x` is generated API.
_IMPLEMENTATION_PACKAGES = frozenset(
    {"_api", "compiler", "core", "dtensor", "lite", "python", "security", "tools", "tsl"}
)
# Each v1 module is an instance of a class in MODULE_WRAPPER, around a plain module.
MODULE_WRAPPER = "tensorflow.python.util.module_wrapper"
_WRAPPED_MODULE = "_tfmw_wrapped_module"
_KERAS_LOADER = "tensorflow.python.util.lazy_loader:KerasLazyLoader"
_AUTOGRAPH = "tensorflow.python.autograph.core.config"
_EXPORTS = "tensorflow.python.util.tf_export"


class UnsupportedTensorFlowError(UsageError, ImportError):
    """TensorFlow lacks a private name, which is the error's only argument.

    The command shows it as one line. A script that can do without a shim catches the ImportError.
    """

    def __str__(self) -> str:
        return (
            f"The installed TensorFlow has no {self.args[0]}, which tf1compat's shims need. "
            "Install a TensorFlow release that this tf1compat was tested with. [missing-hook]"
        )


def probe(tf1: ModuleType) -> None:
    """Raises UnsupportedTensorFlowError if a private name that all shims need is missing."""
    _require(MODULE_WRAPPER)
    _require(_KERAS_LOADER)
    _require(f"{_AUTOGRAPH}:CONVERSION_RULES")
    packages_in_tf1()
    flag_values_class()
    if type(tf1) is not ModuleType and _WRAPPED_MODULE not in vars(tf1):
        raise UnsupportedTensorFlowError(f"tensorflow.compat.v1.{_WRAPPED_MODULE}")


def is_api(name: str) -> bool:
    """Whether `name` is in the part of `tensorflow` that differs between TF1 and TF2."""
    top, child, *_ = *name.split("."), ""
    return top == "tensorflow" and child != "compat" and child not in _IMPLEMENTATION_PACKAGES


def is_public(name: str) -> bool:
    """Whether `name` was in TensorFlow 1.15's generated API, which contrib was no part of."""
    return is_api(name) and not f"{name}.".startswith("tensorflow.contrib.")


def packages_in_tf1() -> dict[str, ModuleType]:
    """The implementation packages that TF1 scripts reach as attributes of `tf`."""
    return {name: _require(f"tensorflow.{name}") for name in ("python", "core", "tools")}


def namespace(module: ModuleType) -> dict[str, Any]:
    """The dictionary in which a module's `__getattr__` is looked up; v1 modules are wrapped."""
    return vars(vars(module).get(_WRAPPED_MODULE, module))


def is_keras_loader(value: object) -> bool:
    """Whether `value` is TensorFlow's lazy loader for a part of Keras, which leads to Keras 3."""
    # By name, since this is asked of other libraries before TensorFlow is imported.
    return f"{type(value).__module__}:{type(value).__name__}" == _KERAS_LOADER


def exempt_from_autograph(package: str) -> None:
    """Makes AutoGraph call a package's code as it is, which is how it treated contrib's."""
    rules = _require(f"{_AUTOGRAPH}:CONVERSION_RULES")
    exemption = _require(f"{_AUTOGRAPH}:DoNotConvert")(package)
    _require(_AUTOGRAPH).CONVERSION_RULES = (exemption, *rules)


def flag_values_class() -> Any:
    """The class of `tf.flags.FLAGS`, which wraps absl's."""
    return _require("tensorflow.python.platform.flags:_FlagValuesWrapper")


def lookup_ops() -> ModuleType:
    """The vocabulary tables, which have no public name."""
    return _require("tensorflow.python.ops.lookup_ops")


def flatten_up_to(shallow: Any, nested: Any) -> list[Any]:
    """The parts of `nested` at the leaves of `shallow`. A list of numbers may be one part."""
    return _require("tensorflow.python.util.nest:flatten_up_to")(shallow, nested)


def remove_squeezable_dimensions(labels: Any, predictions: Any, name: str | None) -> Any:
    """The labels and the predictions, without a last axis of size 1 that only one of them has."""
    squeeze = _require("tensorflow.python.ops.confusion_matrix:remove_squeezable_dimensions")
    return squeeze(labels, predictions, name=name)


def register_estimator_api() -> None:
    """Lets tensorflow-estimator export its names through TensorFlow's decorators again."""
    name = vars(_require(_EXPORTS)).setdefault("ESTIMATOR_API_NAME", "estimator")
    for table, suffix in ("API_ATTRS", ""), ("API_ATTRS_V1", "_v1"):
        apis = _require(f"{_EXPORTS}:{table}")
        entry = type(apis[_require(f"{_EXPORTS}:TENSORFLOW_API_NAME")])
        apis.setdefault(
            name, entry(f"_estimator_api_names{suffix}", f"_estimator_api_constants{suffix}")
        )


def keras_2() -> ModuleType:
    """tf-keras' copy of what `tf.keras` was on TensorFlow 2.15."""
    return importlib.import_module("tf_keras.api._v2.keras")


def remote_cluster(run_config: Any) -> Any:
    """The cluster in the `experimental_distribute` of an Estimator's `RunConfig`, if it has one."""
    distribute = run_config._experimental_distribute
    return distribute and distribute.remote_cluster


def configure_for_one_machine(run_config: Any, tf_config: dict[str, Any]) -> None:
    """Finishes the construction of a `RunConfig` that has a distribution strategy."""
    if distribute := run_config._experimental_distribute:
        run_config._train_distribute = distribute.train_distribute or run_config.train_distribute
        run_config._eval_distribute = distribute.eval_distribute or run_config.eval_distribute
    run_config._distribute_coordinator_mode = None
    run_config._init_distributed_setting_from_environment_var(tf_config)


@functools.cache
def _require(reference: str) -> Any:
    module, _, attribute = reference.partition(":")
    try:
        found = importlib.import_module(module)
        return getattr(found, attribute) if attribute else found
    except (ImportError, AttributeError):
        raise UnsupportedTensorFlowError(reference.replace(":", ".")) from None
