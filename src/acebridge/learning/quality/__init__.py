"""Learning for models with an objective: good solutions within a limit, on larger models."""
