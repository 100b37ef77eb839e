"""Run TensorFlow 1 queue-runner code on today's TensorFlow, with its input on tf.data.

Importing this package changes nothing, and does not import TensorFlow.
"""

from tf1compat._errors import UnsupportedPipelineError
from tf1compat._install import install, load_ipython_extension

__all__ = ["UnsupportedPipelineError", "install", "load_ipython_extension"]
