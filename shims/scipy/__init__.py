"""Lets a script import `scipy.misc` where SciPy is not installed."""

from tf1compat.shims._core import Package

SHIMS = [Package("scipy", [], "SciPy itself, which is not installed")]
