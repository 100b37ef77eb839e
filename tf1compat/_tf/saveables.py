"""What a `tf.train.Saver` needs to store a variable under other names and in another form."""

from __future__ import annotations

from typing import Any

from tf1compat._tf import private

SaveableObject: Any = private.lookup("saveable_object")
SaveSpec: Any = private.lookup("save_spec")
