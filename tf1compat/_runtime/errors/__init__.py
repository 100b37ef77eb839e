"""Explains faults and waits.

`search` finds a bad record, and `messages` words its error with advice from `lines`, `features` or
`shapes`. `stalls` explains a wait, and `misuse` the mistakes that raise no error of their own.
Advice is given only where the data or the graph shows that it applies.
"""
