"""Each function and class that the shims define takes the arguments that it took on TF 1.15."""

import inspect

import tensorflow as tf
from tf1compat.shims._core import Alias, Package, attributes, manifest, registry

from tests.shim_coverage import declared


def shimmed():
    """Each name of TF 1.15 that an entry supplies, itself or within a module, and its value."""
    for shim in declared():
        if isinstance(shim, Alias | Package) and manifest.had(shim.name):
            value = attributes.use(shim.name)
            yield shim.name, value
            if inspect.ismodule(value):
                for name in set(manifest.attributes(shim.name)) & set(dir(value)):
                    yield f"{shim.name}.{name}", getattr(value, name)


def own_definitions():
    """The recorded signature and the implementation of all that the shims define themselves."""
    return {
        name: (definition.detail, value)
        for name, value in shimmed()
        if (definition := manifest.lookup(name)).detail.startswith("(")
        and callable(value)
        and (getattr(value, "__module__", None) or "").startswith(registry.PACKAGE)
    }


def differences(recorded, value):
    """How `value` refuses or changes a call that TF 1.15 accepted. It may take more arguments."""
    old = inspect.signature(eval(f"lambda {recorded[1:-1]}: 0", {"tf": tf})).parameters
    new = inspect.signature(value).parameters
    passes_on = any(p.kind == p.VAR_KEYWORD for p in new.values())
    positional = [
        [n for n, p in ps.items() if p.kind == p.POSITIONAL_OR_KEYWORD] for ps in (old, new)
    ]
    if positional[0][: len(positional[1])] != positional[1][: len(positional[0])]:
        yield f"takes {positional[1]}, not {positional[0]}"
    takes_more = any(p.kind == p.VAR_POSITIONAL for p in new.values())
    for name, before in old.items():
        now = new.get(name)
        if before.kind in (before.VAR_POSITIONAL, before.VAR_KEYWORD):
            continue
        if now is None and not (passes_on and takes_more):
            yield f"lacks {name}"
        elif (
            now and before.default is not before.empty and not is_same(before.default, now.default)
        ):
            yield f"has {name}={now.default!r}, not {before.default!r}"
    for name, now in new.items():
        is_required = now.default is now.empty and now.kind == now.POSITIONAL_OR_KEYWORD
        if (
            is_required
            and name not in old
            and not any(p.kind == p.VAR_POSITIONAL for p in old.values())
        ):
            yield f"needs {name}"


def is_same(before, now):
    if before is ...:
        return now is not inspect.Parameter.empty
    if isinstance(before, list | tuple) and isinstance(now, list | tuple):
        return list(before) == list(now)
    return (before is None) == (now is None) and before == now


def test_every_signature_is_that_of_tf_1_15():
    definitions = own_definitions()
    assert len(definitions) > 100
    wrong = [f"{name} {note}" for name, pair in definitions.items() for note in differences(*pair)]
    assert not wrong, "\n".join(wrong)


def test_a_changed_signature_is_noticed():
    assert list(differences("(x, axis=0, name=None)", lambda x, dim=0, name="n": 0)) == [
        "takes ['x', 'dim', 'name'], not ['x', 'axis', 'name']",
        "lacks axis",
        "has name='n', not None",
    ]
