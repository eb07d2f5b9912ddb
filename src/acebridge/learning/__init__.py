"""Learning a heuristic: `api.learn` screens candidates in our kernel, and a solver judges them."""
