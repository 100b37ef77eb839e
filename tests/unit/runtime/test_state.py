from pathlib import Path

import pytest

from tf1compat._runtime.state import (
    BUFFERED_STATES,
    FILLING_STATES,
    REAL_STATES,
    TRANSITIONS,
    Event,
    State,
)


def reachable(state):
    after = {new for (old, _), new in TRANSITIONS.items() if old is state}
    return after.union(*map(reachable, after))


def test_every_state_is_reached_from_the_first():
    assert reachable(State.WAITING) == set(State) - {State.WAITING}


@pytest.mark.parametrize("state", REAL_STATES)
def test_a_real_queue_stays_real(state):
    assert reachable(state) <= set(REAL_STATES)


@pytest.mark.parametrize("state", BUFFERED_STATES)
def test_every_served_queue_can_be_handed_over(state):
    assert TRANSITIONS[state, Event.USE_REAL] in REAL_STATES


@pytest.mark.parametrize("state", FILLING_STATES)
@pytest.mark.parametrize("event", [Event.END, Event.CLOSE])
def test_an_end_or_a_close_stops_the_filling(state, event):
    assert TRANSITIONS[state, event] not in FILLING_STATES


def test_the_manual_has_the_same_table():
    page = (Path(__file__).parents[3] / "docs/architecture.md").read_text()
    rows = [line.split("|")[1:-1] for line in page.splitlines() if line.startswith("| ")]
    cells = [[cell.strip(" `") for cell in row] for row in rows]
    events = next(row for row in cells if row[0] == "State")[2:]
    documented = {
        (State[row[0]], Event[event]): State[after]
        for row in cells
        if row[0] in State.__members__
        for event, after in zip(events, row[2:], strict=True)
        if after
    }
    assert documented == TRANSITIONS
