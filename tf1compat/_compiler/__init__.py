"""From a graph's queue network to datasets: read, lift, optimise, lower.

`stages` and `network` read the graph, `lift` makes functions of its preprocessing, `planner` joins
them into a `plan`, `passes` make that faster, and `lower` builds its dataset.
"""
