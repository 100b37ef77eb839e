"""Packaging. The top-level `shims/` folder is installed as `tf1compat.shims`."""

from pathlib import Path

from setuptools import find_namespace_packages, find_packages, setup

ROOT = Path(__file__).parent
# A folder of shims has an `__init__.py` only if it declares names of its own.
FOLDERS = find_namespace_packages("shims", exclude=["*__pycache__"])
SHIMS = ["tf1compat.shims", *(f"tf1compat.shims.{name}" for name in FOLDERS)]
# These two are extras, so that a TensorFlow that is there already stays as it is. pip would put
# `tensorflow` on top of `tensorflow-cpu`, and upgrade it to suit the newest tf-keras.
TENSORFLOW = ["tensorflow>=2.16", "tf-keras>=2.16"]
TEST_TOOLS = ["pytest", "pytest-xdist", "hypothesis", "ipython"]
SHIMMED = ["h5py", "librosa", "matplotlib", "pyyaml", "scikit-image", "scikit-learn", "scipy"]

setup(
    name="tf1compat",
    version="0.1.0",
    description="Run TensorFlow 1 queue-runner code on today's TensorFlow, on tf.data.",
    long_description=(ROOT / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    python_requires=">=3.10",
    packages=find_packages(include=["tf1compat", "tf1compat.*"]) + SHIMS,
    package_dir={"tf1compat": "tf1compat", "tf1compat.shims": "shims"},
    package_data={
        "tf1compat": ["py.typed"],
        "tf1compat._cli": ["startup/*.py", "startup/bin/*"],
        "tf1compat.shims._core": ["manifest.txt"],
    },
    install_requires=[
        "tf-slim>=1.1",
        "tensorflow-estimator==2.15.0",
        "absl-py",
        "fissix>=24.4",
        "google-crc32c>=1.5",
        "libcst>=1.1",
        "numpy>=1.23",
        "packaging",
        "pillow",
        "rich",
        "tensorboard",
        "wrapt",
        "zombie-imp; python_version >= '3.12'",
    ],
    extras_require={
        "tensorflow": TENSORFLOW,
        # On NumPy 1, the variables of Keras 3.16 cannot be converted to arrays.
        "numpy1": ["tensorflow==2.19.*", "tf-keras==2.19.*", "keras==3.12.*", "numpy==1.26.*"],
        "test": [*TENSORFLOW, *TEST_TOOLS, *SHIMMED],
    },
    entry_points={
        "console_scripts": ["tf1compat = tf1compat._cli:main"],
        "pytest11": ["tf1compat = tf1compat._pytest_plugin"],
    },
)
