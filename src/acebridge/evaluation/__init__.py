"""Running solvers on many problems, for learning and for studies alike."""
