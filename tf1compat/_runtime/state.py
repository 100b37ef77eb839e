"""The states of a queue in one Session, and every transition between them."""

from __future__ import annotations

import enum


class State(enum.Enum):
    """Where the rows of a queue are."""

    WAITING = "waiting for its runner to start"
    REAL = "TensorFlow's own queue, with no part for the layer"
    SERVED = "served from a buffer that a dataset fills"
    ENDED = "served from a buffer whose dataset has no more rows"
    CLOSED = "closed, and served from what is left in its buffer"
    PUMPED = "TensorFlow's own queue, which a dataset fills"
    INNER = "a part of another queue's dataset"
    INNER_CLOSED = "a closed part of another queue's dataset"


class Event(enum.Enum):
    """What can happen to a queue."""

    SERVE = "its runners were compiled, and the script takes its rows"
    INLINE = "its runners were compiled, and only other runners take its rows"
    USE_REAL = "its runner or an op needs the real queue"
    END = "its dataset has given its last row"
    CLOSE = "its runner or its Session closes it"


# An event that is not listed for a state leaves the queue in that state.
TRANSITIONS = {
    (State.WAITING, Event.SERVE): State.SERVED,
    (State.WAITING, Event.INLINE): State.INNER,
    (State.WAITING, Event.USE_REAL): State.REAL,
    (State.WAITING, Event.CLOSE): State.REAL,
    (State.SERVED, Event.END): State.ENDED,
    (State.SERVED, Event.CLOSE): State.CLOSED,
    (State.SERVED, Event.USE_REAL): State.PUMPED,
    (State.ENDED, Event.CLOSE): State.CLOSED,
    (State.ENDED, Event.USE_REAL): State.REAL,
    (State.CLOSED, Event.USE_REAL): State.REAL,
    (State.PUMPED, Event.END): State.REAL,
    (State.PUMPED, Event.CLOSE): State.REAL,
    (State.INNER, Event.CLOSE): State.INNER_CLOSED,
}

# The script's own queue ops run in these states.
REAL_STATES = (State.REAL, State.PUMPED)
# The layer answers the script's dequeues from the queue's buffer in these states.
BUFFERED_STATES = (State.SERVED, State.ENDED, State.CLOSED)
# A dataset is still giving rows in these states.
FILLING_STATES = (State.SERVED, State.PUMPED)
