"""Drops the warnings that tell a TF1 script not to be one."""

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


def silence_deprecations() -> None:
    """Filters TensorFlow's log and Python's warnings."""
    logging.getLogger("tensorflow").addFilter(_is_news)
    for message in _WARNED:
        warnings.filterwarnings("ignore", message)


@contextlib.contextmanager
def silenced_deprecations() -> Iterator[None]:
    """Filters TensorFlow's log for one `with` block."""
    logger = logging.getLogger("tensorflow")
    was_silenced = _is_news in logger.filters
    logger.addFilter(_is_news)
    try:
        yield
    finally:
        if not was_silenced:
            logger.removeFilter(_is_news)


def _is_news(record: logging.LogRecord) -> bool:
    # The template is checked first: formatting a script's own message could raise.
    is_candidate = record.levelno == logging.WARNING and re.search(
        "is deprecated|Please fix your imports", str(record.msg)
    )
    return not (is_candidate and _LOGGED.match(record.getMessage()))
