"""Compares a TF1 input function on real queues with a dataset. The entry point is `compare`.

`determinism` reads from the graph what TF1 left to chance. `pipelines` runs both sides, and
`samples` keeps a few numbers of each row. `layout`, `rows`, `shuffling` and `distribution` each
compare one aspect, and `compare.compare` chooses among them and returns a `findings.Verdict`.
`budget` decides how many rows to read. `script` compares each pipeline of a whole script.
"""
