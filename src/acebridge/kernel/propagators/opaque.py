"""A constraint that only its own solver can enforce. It is a link for metrics, and no more."""

from acebridge.kernel.registry import Event, propagator
from acebridge.kernel.state import State
from acebridge_problems import Opaque


@propagator(Opaque, wakes_on=Event.NEVER, rank=99)
def propagate_opaque(s: State, c: int) -> bool:
    return True
