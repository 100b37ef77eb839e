"""Reads a graph's queue runners, and turns them into plans."""
