"""Drops the libraries' warnings that their TF1 names are deprecated."""

from __future__ import annotations

import contextlib
import logging
import re
import warnings
from collections.abc import Iterator

# TensorFlow's decorators name the module of the deprecated thing, so a user's own still warns.
_LOGGED = re.compile(
    r"From .*: .* \(from (tensorflow|tensorflow_estimator|tf_keras|tf_slim)\.[\w.]+\)"
    r"( with .*)? is deprecated"
    r"|From .*: The name tf\.[\w.]+ is deprecated"
    r"|Please fix your imports\. Module tensorflow\."
    r"|`tf\.nn\.rnn_cell\.\w+` is deprecated"
)
_WARNED = (
    r"`(tf\.layers|tf\.nn\.rnn_cell|layer)\.\w+` is deprecated",
    r"scipy\.misc is deprecated",
)


def silence() -> None:
    """Filters TensorFlow's log and Python's warnings."""
    logging.getLogger("tensorflow").addFilter(_is_kept)
    for message in _WARNED:
        warnings.filterwarnings("ignore", message)


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    """Does as `silence` for one `with` block. Filters that the block itself adds stay."""
    logger, before = logging.getLogger("tensorflow"), list(warnings.filters)
    was_silenced = _is_kept in logger.filters
    silence()
    added = [entry for entry in warnings.filters if entry not in before]
    try:
        yield
    finally:
        warnings.filters = [entry for entry in warnings.filters if entry not in added]
        if not was_silenced:
            logger.removeFilter(_is_kept)


def _is_kept(record: logging.LogRecord) -> bool:
    # The template is checked first: formatting a script's own message could raise.
    is_candidate = record.levelno == logging.WARNING and re.search(
        "is deprecated|Please fix your imports", str(record.msg)
    )
    return not (is_candidate and _LOGGED.match(record.getMessage()))
