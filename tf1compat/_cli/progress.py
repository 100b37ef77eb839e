"""The progress bar of `check`, on stderr, where that is a terminal."""

from __future__ import annotations

import collections
import contextlib
from collections.abc import Iterator

from rich.console import Console
from rich.progress import Progress

from tf1compat._migrate.check.fetching import Watcher
from tf1compat._migrate.check.samples import Element


@contextlib.contextmanager
def progress_bar() -> Iterator[Watcher]:
    """A watcher that shows how far the current run has come."""
    console = Console(stderr=True)
    runs: collections.Counter[str] = collections.Counter()
    with Progress(
        console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("starting", total=None)

        def watch(elements: Iterator[Element], side: str, limit: int) -> Iterator[Element]:
            runs[side] += 1
            bar.reset(task, total=limit, description=f"{side} pipeline, run {runs[side]}")
            for element in elements:
                shape = next(iter(element.values())).shape
                bar.advance(task, shape[0] if shape else 1)
                yield element

        yield watch
