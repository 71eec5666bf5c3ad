"""Compile TAO and NeMo-RL runs to Kubernetes objects. The Python API is `tao_compile.api`."""

__version__ = "0.1.0"
