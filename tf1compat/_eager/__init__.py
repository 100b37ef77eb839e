"""Queue pipelines as eager datasets, for TF2 code."""
