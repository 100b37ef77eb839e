"""Explains waits for the tf.data service, whose own client retries in silence."""

from __future__ import annotations

import socket
from urllib.parse import urlsplit

import tensorflow.compat.v2 as tf

from tf1compat._diagnostics.log import warn_once
from tf1compat._diagnostics.reasons import location_of
from tf1compat._graph import ops

_CONNECT_SECONDS = 10


def check_dispatcher(service: str) -> None:
    """Raises UnavailableError unless something listens at "grpc://HOST:PORT"."""
    address = urlsplit(service)
    try:
        socket.create_connection(
            (address.hostname or "", address.port or 0), _CONNECT_SECONDS
        ).close()
    except (OSError, ValueError) as error:
        message = f"No tf.data service dispatcher answers at {service} ({error}). Start it first."
        raise tf.errors.UnavailableError(None, None, message) from None


def say_waiting_for_workers(queue: tf.Operation) -> None:
    """Tells what a long wait for rows probably means."""
    warn_once(
        f"{location_of(queue)}: queue '{ops.display_name(queue)}' is waiting for tf.data service "
        "workers. Check that one is running. The input cannot end while a lost worker is away: "
        "restart it on the same host and port. [waiting-for-workers]"
    )
