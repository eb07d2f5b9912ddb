"""One attempt at a problem, and the training instances that its trace holds."""

import time
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from acebridge.engine.program import Panel
from acebridge.engine.searches.turns import Turns
from acebridge.engine.start import new_state
from acebridge.heuristic import Heuristic
from acebridge.kernel.commands import Kernel
from acebridge.kernel.state import State
from acebridge.kernel.voting import NEUTRAL, STRONGEST
from acebridge.solver import Options, Run

Array: TypeAlias = NDArray[Any]


def attempt(
    network: State,
    heuristic: Heuristic,
    options: Options,
    seconds: float | None = None,
    panel: Panel = ((), ()),
) -> tuple[Run, Kernel]:
    """A search that is timed, and limited to `seconds`, in processor time."""
    s = new_state(network, heuristic, options.seed, options.propagation, panel)
    began = time.process_time()
    if seconds is None:
        turns = Turns(network, options)
    else:
        turns = Turns(network, replace(options, timeout=seconds), time.process_time)
    run = turns.run(repeat(turns.tree(heuristic, s)))
    run.seconds = time.process_time() - began
    return run, s


@dataclass
class Decisions:
    """Tier 3's decisions on one subject. Each array has a row for each."""

    strengths: Array
    """By Advisor and option; neutral beyond the options that there were."""
    work: Array
    """By Advisor."""
    options: Array
    chosen: Array
    digression: Array
    """The nodes that it cost if it was an error, and 0 if it was correct."""
    assigned: Array
    """The share of the variables."""

    def with_advisor(self, strengths: Array, work: Array) -> "Decisions":
        joined = np.concatenate([self.strengths, strengths[:, None]], axis=1)
        return replace(self, strengths=joined, work=np.column_stack([self.work, work]))


def read_decisions(s: Kernel, subject: int, advisors: int) -> Decisions:
    """After a solution, the path to it. After a refutation, its last branch, taken as correct."""
    if s.solutions:
        length = min(s.depth, s.trace_depth - 1)
        after = np.append(s.trace_nodes[1 : length + 1], 0)[:length]
        after[s.depth - 1 :] = s.nodes
        digression = np.where(s.path_positive[:length], 0, after - s.trace_nodes[:length])
    else:  # deeper rows are left from earlier branches
        length = 1 + int(np.argmax(np.diff(s.trace_nodes, append=0) <= 0))
        digression = np.zeros(length, int)
    depths = np.flatnonzero(s.trace_count[subject : 2 * length : 2])
    rows = 2 * depths + subject
    options = s.trace_count[rows]
    width = int(options.max(initial=1))
    real = np.arange(width) < options[:, None]
    listed = s.trace_options.reshape(-1, s.register_width)[rows, :width]
    taken = (s.path_value if subject else s.path_variable)[depths]
    strengths = s.trace_strength.reshape(-1, s.panel_size, s.register_width)
    return Decisions(
        np.where(real[:, None], strengths[rows, :advisors, :width], NEUTRAL).astype(np.float32),
        s.trace_work.reshape(-1, s.panel_size)[rows, :advisors],
        options,
        np.argmax(listed == taken[:, None], axis=1),
        digression[depths],
        1 - s.trace_free[depths] / s.open_count,
    )


def benchmark_comments(decisions: Decisions, generator: np.random.Generator) -> Array:
    """Random strengths on n random options, with probability 0.5**n."""
    count, _, width = decisions.strengths.shape
    real = np.arange(width) < decisions.options[:, None]
    turn = np.where(real, generator.random((count, width)), 2).argsort().argsort()
    heard = real & (turn < generator.geometric(0.5, (count, 1)))
    strengths = generator.integers(STRONGEST + 1, size=(count, width))
    return np.where(heard, strengths, NEUTRAL).astype(np.float32)
