"""What each variable is for, and numbers about it that do not change during search."""

from acebridge_problems.features.analysis import Analysis, analysis_of, roles
from acebridge_problems.features.catalogue import FEATURES, Feature, feature
from acebridge_problems.features.schedule import Schedule, Task

__all__ = ["FEATURES", "Analysis", "Feature", "Schedule", "Task", "analysis_of", "feature", "roles"]
