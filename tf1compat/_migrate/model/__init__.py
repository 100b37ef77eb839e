"""Carries a TF1 model and its trained weights over to TF2.

`layer` makes a Keras layer of a model function, and `saved_graphs` a function of a saved graph.
Both turn a part of a TF1 graph into a TF2 function with `subgraph`. `weights` fills a model that
was rewritten in Keras, and `compare` proves the rewrite.
"""
