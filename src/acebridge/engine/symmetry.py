"""Interchangeable values, such as colours: swapping two in a solution gives another solution.

Once x=a has failed, so would x=b, if no assignment on the path names a or b. A search that only
asks whether there is a solution can skip it.
"""

import numpy as np

from acebridge.kernel.arrays import pack
from acebridge.kernel.propagators.distinct import propagate_distinct
from acebridge.kernel.registry import PROPAGATORS
from acebridge.kernel.search import Search
from acebridge.kernel.state import NOT_EQUAL, State


def skip_interchangeable(s: Search) -> None:
    """Before the search begins."""
    s.interchangeable = 0 if s.stage_decisions.any() else interchangeable_values(s)
    s.path_unnamed = np.empty(len(s.path_value) + 1, np.int64)
    s.path_unnamed[0] = s.interchangeable


def interchangeable_values(network: State) -> int:
    """The largest such set, as bits, where all constraints say that variables differ; or 0."""
    s, n = network, network.variable_count
    sizes = np.diff(s.slot_start)
    distinct = s.propagator == list(PROPAGATORS).index(propagate_distinct)
    differ = distinct.all() and (s.arc_rows[s.link_to < n] == NOT_EQUAL).all()
    if s.objective >= 0 or s.has_wide:
        return 0
    if not (differ and s.one_word and n and (sizes == sizes[0]).all()):
        return 0
    if (s.slot_value.reshape(n, -1) != s.slot_value[: sizes[0]]).any():
        return 0
    # Values are alike if each domain has all of them or none.
    columns = (
        np.array(sorted(set(s.initial_cells[:n].tolist())))[:, None] >> np.arange(sizes[0]) & 1
    )
    _, kinds, counts = np.unique(columns, axis=1, return_inverse=True, return_counts=True)
    counts[kinds[~columns.any(axis=0)]] = 0
    return int(pack(kinds == counts.argmax())[0]) if counts.max() > 1 else 0
