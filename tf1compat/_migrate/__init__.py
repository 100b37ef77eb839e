"""The tools for moving to TF2: `to_dataset`, `check` and `convert`."""
