"""FlatZinc, and MiniZinc models through the `minizinc` program."""
