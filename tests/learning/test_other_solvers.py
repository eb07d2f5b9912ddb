"""Learning with another solver as the judge."""

from dataclasses import replace
from pathlib import Path

import pytest

import acebridge
from acebridge import solver as solvers
from acebridge.builders import named_builder
from acebridge.cli.learn import summary
from acebridge.engine.mac import Mac
from acebridge.solver import Abilities, Tuning
from acebridge.solving import own_search
from acebridge.sources import Generated
from acebridge_problems import parse_class

EXAMPLES = Path(__file__).parents[2] / "examples"
SPARSE = "random:60-5-.125-.24,tree"
TINY = "random:14-6-.5-.36"
QUICK = {"effort": 0.01, "workers": 1, "method": "expressions"}


def job_shop(sizes):
    return replace(named_builder(f"{EXAMPLES}/job_shop.py:build"), sizes=sizes)


@pytest.fixture
def register(monkeypatch):
    def register(solver):
        class Entry:
            def load(self):
                return solver

        monkeypatch.setattr(solvers, "_registered", lambda: {solver.name: Entry()})
        monkeypatch.setattr(solvers, "solver_names", lambda: (solver.name,))

    solvers.find_solver("ace")  # it stays in the cache
    yield register
    solvers.find_solver.cache_clear()


class Plain(Mac):
    """A third party's solver that declares no tuning. Its default is a poor order."""

    name, abilities, natives = "plain", Abilities(), ()

    def solve(self, problem, search, options):
        poor = search == solvers.Native("default")
        run = super().solve(problem, solvers.Native("lex") if poor else search, options)
        return replace(run, work=None)


class Dial(Tuning):
    def neighbours(self, heuristic, problem):
        level = heuristic.settings.get("tuned", {}).get("level", 0)
        yield replace(own_search("tuned", "default"), settings={"tuned": {"level": level + 1}})

    def own_search(self, heuristic):
        level = heuristic.settings.get("tuned", {}).get("level")
        return f"level={level}" if level else ""

    def validated(self, heuristic, validation, fallback):
        own = {**heuristic.settings.get("tuned", {}), "kinds": sorted(validation.constraints)}
        return replace(heuristic, settings={"tuned": own})


class Tuned(Plain):
    """It ignores orders, and fails least at level 2."""

    name, tuning = "tuned", Dial()

    def solve(self, problem, search, options):
        level = getattr(search, "settings", {}).get("tuned", {}).get("level", 0)
        run = super().solve(problem, solvers.Native("dom"), options)
        return replace(run, failures=(run.failures + 10) * (1 + abs(level - 2)))


def test_a_solver_without_a_tuning_policy_gets_an_order(register):
    register(Plain())
    learned = acebridge.learn(TINY, "plain", **QUICK)
    assert learned.result.gain.value > 1.5 and not learned.settings


def test_a_solvers_policy_tunes_its_own_search_and_no_order_is_shown(register):
    register(Tuned())
    learned = acebridge.learn(TINY, "tuned", **QUICK)
    assert learned.settings == {"tuned": {"level": 2, "kinds": ["Table"]}}
    assert learned.result.gain.value == pytest.approx(3)
    assert "level=2" in summary(learned) and "min:" not in summary(learned)


def test_the_default_is_not_compared_with_itself(register):
    solver = Tuned()
    solver.tuning = Tuning()
    register(solver)
    learned = acebridge.learn(TINY, "tuned", objective="failures", **QUICK)
    assert learned == own_search("tuned", "default") and learned.result.gain.value == 1
    assert not any(word in summary(learned) for word in ("Gain", "min:", "Learned:"))


@pytest.mark.parametrize("solver", ["cp-sat", "ortools-cp"])
def test_the_result_beats_the_default_on_larger_problems(solver):
    learned = acebridge.learn(SPARSE, solver, **QUICK | {"effort": 0.03})
    problems = [Generated(parse_class("random:120-5-.062-.24,tree"), 3, i).load() for i in range(3)]
    ours, default = (
        sum(acebridge.solve(p, search, solver, failure_limit=2000).dead_ends for p in problems)
        for search in (learned, "default")
    )
    assert ours < default / 2


def test_no_value_order_is_chosen_when_none_is_wanted(register):
    register(Plain())
    learned = acebridge.learn(TINY, "plain", smallest_value=True, **QUICK)
    judged = [trial.heuristic for trial in learned.trials if trial.solver == "plain"]
    assert not any(stage.values for each in judged for stage in each.stages)


def test_out_of_time_leaves_the_untouched_default():
    assert acebridge.learn(SPARSE, "cp-sat", timeout=0) == own_search("cp-sat", "default")


def test_a_model_that_optimises_is_not_screened_and_keeps_its_optimum(tmp_path):
    learned = acebridge.learn(job_shop([3, 5]), objective="time", **QUICK)
    assert learned.result.unseen and {trial.solver for trial in learned.trials} == {"cp-sat"}
    learned.save(tmp_path / "h.json")
    model = job_shop([6]).function(6)
    ours, default = (acebridge.solve(model, search) for search in (tmp_path / "h.json", "default"))
    assert (ours.status, ours.objective) == ("sat", default.objective)


def test_one_problem_gives_no_interval():
    result = acebridge.learn(job_shop([5]).function(5), objective="time", **QUICK).result
    assert (result.problems, result.unseen, result.gain.low) == (1, False, None)
    assert "interval" not in str(result) or "too little" in str(result)
