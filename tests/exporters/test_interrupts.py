"""An exception or Ctrl-C in a callback reaches the caller, and never as an answer."""

import gc
import math
import signal
import sys
from itertools import count

import pytest

import acebridge
from acebridge.engine.scorer import Scorer
from acebridge.engine.start import load_kernel
from acebridge.solver import find_solver
from acebridge.sources import Generated
from acebridge_exporters import ortools_cp
from acebridge_problems import parse_class
from hosts import library, search

HARD, EASY = (
    Generated(parse_class(name), 0, 0).load()
    for name in ("random:80-10-.3-.2", "random:15-6-.5-.3")
)


@pytest.fixture
def ctrl_c():
    """Ctrl-C's own handler, on a timer of CPU time."""
    load_kernel()
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    yield lambda seconds: signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, before)


def fail_at(monkeypatch, call, error):
    calls, choose = count(), Scorer.choose

    def failing(*arguments):
        if next(calls) == call:
            raise error
        return choose(*arguments)

    monkeypatch.setattr(Scorer, "choose", failing)


@pytest.mark.parametrize("error", [MemoryError, KeyboardInterrupt])
@pytest.mark.parametrize("call", [0, 7])
def test_an_exception_reaches_the_caller(host, error, call, monkeypatch):
    fail_at(monkeypatch, call, error)
    with pytest.raises(error):
        search(host, library("dom"), HARD)
    assert sys.getprofile() is None
    assert acebridge.solve(EASY, "dom", host).status == acebridge.solve(EASY).status


def test_the_classic_solver_can_search_again(monkeypatch):
    pywrapcp = pytest.importorskip("ortools.constraint_solver.pywrapcp")
    solver = pywrapcp.Solver("again")
    variables = [solver.IntVar(0, 3) for _ in range(4)]
    solver.Add(solver.AllDifferent(variables))
    builder = ortools_cp.decision_builder("dom/wdeg", variables)
    fail_at(monkeypatch, 1, KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt):
        solver.Solve(builder)
    assert solver.Solve(builder)


@pytest.mark.parametrize("heuristic", ["dom/wdeg+nogoods", "default"])
def test_ctrl_c_at_any_moment(host, heuristic, ctrl_c, monkeypatch):
    from acebridge_exporters.hosting.runs import Progress

    monkeypatch.setattr(find_solver("choco"), "room", math.inf)  # so that it runs in this process
    start, moments = Progress.__init__, [0.002, 0.011, 0.03]

    def start_the_timer(*arguments):
        start(*arguments)
        ctrl_c(moments.pop())

    monkeypatch.setattr(Progress, "__init__", start_the_timer)
    while moments:
        gc.collect()  # Python ignores a Ctrl-C that arrives in a finaliser
        with pytest.raises(KeyboardInterrupt):
            acebridge.solve(HARD, heuristic, host, timeout=20)
