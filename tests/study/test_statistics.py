import math

import numpy as np
import pytest
from scipy import stats

from acebridge.solver import Native, Options, Run
from acebridge.study import statistics
from acebridge.study.cases import Case
from acebridge.study.plan import Entrant, Plan
from acebridge.study.results import Study


def study_of(failures, cut=None, identities=None, **fields):
    """A study with these failures: instances by seeds by entrants, the first the baseline."""
    failures = np.asarray(failures)
    count, seeds, width = failures.shape
    cut = np.zeros(failures.shape, bool) if cut is None else np.asarray(cut)
    cases = [
        Case(None, str(i), "set", str(each)) for i, each in enumerate(identities or range(count))
    ]
    entrants = [Entrant("ace", f"h{e}", Native("default"), Options()) for e in range(width)]
    runs = [
        Run("unknown" if stopped else "sat", 2 * n, n, seconds=n / 1000, **fields).as_json()
        for n, stopped in zip(failures.ravel().tolist(), cut.ravel(), strict=True)
    ]
    return Study(Plan(cases, entrants, [0] * width, seeds, Options(timeout=10)), runs)


def test_a_summary_matches_scipy():
    failures = np.random.default_rng(1).lognormal([5, 4.6], 0.7, (60, 1, 2)).astype(int)
    theirs, ours = failures[:, 0].T
    row = study_of(failures).summary[1]
    assert (row.failures, row.median["failures"]) == (ours.sum(), np.median(ours))
    assert row.geometric_mean["failures"] == pytest.approx(stats.gmean(ours + 1) - 1)
    gain = row.gain["failures"]
    assert gain.ratio == theirs.sum() / ours.sum()
    assert gain.p == pytest.approx(stats.wilcoxon(np.log((theirs + 1) / (ours + 1))).pvalue)
    interval = stats.bootstrap(
        (theirs, ours),
        lambda a, b, axis: a.sum(axis) / b.sum(axis),
        paired=True,
        method="percentile",
        random_state=1,
    ).confidence_interval
    assert (gain.low, gain.high) == pytest.approx(tuple(interval), rel=0.03)


def test_known_answers():
    darwin = [6, 8, 14, 16, 23, 24, 28, 29, 41, -48, 49, 56, 60, -67, 75]  # Fisher's maize
    assert statistics.signed_rank_p(darwin) == pytest.approx(0.04126, abs=1e-5)
    assert statistics.holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert statistics.signed_rank_p([0, 0, 0]) == 1
    assert statistics.paired_ratio([0, 0], [0, 0]) == statistics.Ratio(1, 1, 1)
    assert statistics.paired_ratio([1, 2], [0, 0]).value == math.inf


def test_equal_heuristics_are_rarely_called_different(monkeypatch):
    """Heavy tails, time-outs, and seeds that share each heuristic's luck on an instance."""
    monkeypatch.setattr(statistics, "RESAMPLES", 1)
    rng, trials, alarms = np.random.default_rng(0), 300, 0
    for _ in range(trials):
        logs = sum(rng.normal(size=shape) for shape in [(25, 1, 1), (25, 1, 4), (25, 3, 4)])
        failures = np.exp(4 + logs).astype(int)
        rows = study_of(failures.clip(max=2000), failures > 2000).summary
        alarms += any(row.gain["failures"].p < statistics.LEVEL for row in rows[1:])
    assert 0 < alarms <= statistics.LEVEL * trials


@pytest.mark.parametrize(
    ("cut", "bound", "shown"),
    [
        ([0, 0], "exact", " 4x"),
        ([1, 0], "lower", ">=4x"),
        ([0, 1], "upper", "<=4x"),
        ([1, 1], "unknown", "~4x"),
    ],
)
def test_a_ratio_that_rests_on_time_outs_is_a_bound(cut, bound, shown):
    study = study_of([[[400, 100]]] * 10, np.array([[cut]] * 10, bool))
    row = study.summary[1]
    assert row.gain["failures"].bound == bound
    assert shown in str(study)
    assert (row.timeouts, row.par2) == ((10, 20) if cut[1] else (0, pytest.approx(0.1)))
    # A slow heuristic is not better for having been stopped early.
    assert (row.gain["failures"].p < 0.05) == ("fewer" in study.verdict[0]) == (not cut[1])


def test_copies_of_an_instance_are_no_further_evidence():
    gain = study_of([[[400, 100]] * 5] * 10, identities="aaaaabbbbb").summary[1].gain["failures"]
    assert (gain.wins, gain.low) == (2, None)
    assert gain.p > 0.05


def test_dead_ends_of_probes_are_failures():
    assert study_of([[[4]], [[6]]], probes=9, probe_failures=5).summary[0].failures == 20


def test_an_optimisation_with_a_gap_is_unfinished():
    row = study_of([[[4]]], objective=10.0, bound=8.0).summary[0]
    assert row.solved == 0
