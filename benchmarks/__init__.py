"""Whole-process timings against the peers on PATH. Run with `python -m benchmarks`."""
