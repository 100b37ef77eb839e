"""Compares a whole script's pipelines on stock queues and on tf.data. Start at `job.Checker`.

The script runs until it first starts its runners. `consumers` finds the ops with which it would
take its rows, and `state` saves the variables, tables and iterators that those rows depend on.
Every run in `sides` then starts from that state, in a new Session: on the script's own graph
under the layer, or on a copy of the pipeline with stock runners. `engines` proves which of the two
ran, and `sharing` runs queues that have one input together.
"""
