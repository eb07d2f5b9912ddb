"""What heuristics can measure about variables and values."""

from acebridge.kernel.registry import METRICS, Metric, Subject, discover

discover(__name__, __path__)

__all__ = ["METRICS", "Metric", "Subject"]
