"""Builds what runs a plan: a Session's datasets, an eager dataset, or a replay."""
