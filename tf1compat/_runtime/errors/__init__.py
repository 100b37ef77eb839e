"""Traces a dataset's error to its op, file and record, and words the message."""
