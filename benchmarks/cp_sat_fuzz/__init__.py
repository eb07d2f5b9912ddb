"""A differential fuzzer for CP-SAT. See `__main__.py`."""
