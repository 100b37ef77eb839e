"""Every private TensorFlow name that the layer uses, and every patch that it makes.

`private` lists the names and probes them, `patches` replaces functions and methods, and the other
modules offer what TensorFlow's public API does not. `api_modules` is the shims' counterpart.
"""
