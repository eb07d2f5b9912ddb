"""What the back ends of other solvers share. A *host* is a solver that runs our heuristic."""
