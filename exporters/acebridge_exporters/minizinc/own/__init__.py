"""A user's own MiniZinc model: its text, the searches that it could have, and running it."""
