"""The checks. Each takes the project and one of its files, and yields observations."""

from tf1compat._doctor.checks import features, keras1, modules, names, numpy1, python2
from tf1compat._doctor.checks.observation import Effect, Observation

CHECKS = (
    python2.unreadable_blocks,
    python2.python2_code,
    modules.missing_modules,
    names.missing_names,
    keras1.old_arguments,
    features.custom_ops,
    features.version_checks,
    features.gpu_features,
    numpy1.old_calls,
    numpy1.small_integers,
)

__all__ = ["CHECKS", "Effect", "Observation"]
