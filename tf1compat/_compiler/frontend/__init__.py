"""Reads a graph's queue runners, and turns them into plans.

Start with `planner.Planner`, which takes a `network.Network` of runners and gives a Plan for each
queue. `enqueues` reads what one runner does, and `lift` copies the ops between two queues into a
Function. The other modules each recognise one part of a pipeline, such as a producer or a reader.
Whatever has to stay on real queues raises `Unsupported`.
"""
