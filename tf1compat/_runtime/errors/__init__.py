"""Explains faults and waits. `search` finds a bad record; the other modules word the lines."""
