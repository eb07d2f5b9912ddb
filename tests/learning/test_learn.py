import json

import numpy as np
import pytest

import acebridge
from acebridge import InputError, Problem
from acebridge.heuristic import CLASSICS
from acebridge.learning import api
from acebridge.learning.parameters import Budget, LearnerParameters
from acebridge.learning.task import draw
from acebridge.sources import Generated, Shuffled, Stream
from acebridge_problems import fingerprint, limits, parse_class
from truth import mixed_problem

SMALL = "random:20-8-.5-.34"
QUICK = {"effort": 0.02, "seed": 1, "workers": 1}


@pytest.fixture(scope="module")
def learned():
    return acebridge.learn(SMALL, **QUICK)


def failures(problems, heuristic):
    return sum(acebridge.solve(problem, heuristic).dead_ends for problem in problems)


def test_it_beats_every_classic_on_larger_unseen_problems(learned):
    large = parse_class(SMALL).resized(45)
    problems = [Generated(large, 5, index).load() for index in range(40)]
    assert 1.15 * failures(problems, learned) < min(failures(problems, each) for each in CLASSICS)


def test_the_file_records_what_it_was_learned_on(learned, tmp_path):
    learned.save(tmp_path / "h.json")
    record = json.loads((tmp_path / "h.json").read_text())["provenance"]
    value, low, high = record["result"]["gain"]
    assert (record["sources"], record["seed"]) == (SMALL, 1)
    assert low <= value <= high
    assert value == pytest.approx(
        record["result"]["baseline mean"] / record["result"]["learned mean"]
    )
    assert acebridge.Heuristic.load(tmp_path / "h.json") == learned


def test_a_time_out_keeps_a_heuristic_that_solves():
    heuristic = acebridge.learn(SMALL, timeout=0.01, workers=1)
    assert "Time ran out" in heuristic.provenance["notes"][-1]
    assert acebridge.solve(parse_class(SMALL).generate(0), heuristic).status != "unknown"


def test_where_nothing_can_win_the_result_is_a_classic():
    problem = Problem()
    problem.all_different([problem.variable(name, range(2)) for name in "xyz"])
    heuristic = acebridge.learn(problem, **QUICK)
    assert "Nothing learned beat" in heuristic.provenance["notes"][-1]
    assert not heuristic.provenance["result"]["unseen"]
    assert acebridge.solve(problem, heuristic, propagation="arc").failures == 2


def test_an_easy_class_is_made_harder():
    notes = acebridge.learn("random:16-5-.2-.2", **QUICK).provenance["notes"]
    assert "too easy" in notes[0]


@pytest.mark.parametrize(
    "options", [{"smallest_value": True}, {"objective": "time"}, {"target": "random:26-8-.38-.33"}]
)
def test_options(options):
    heuristic = acebridge.learn(SMALL, **QUICK, **options)
    result = heuristic.provenance["result"]
    assert result["measure"] == options.get("objective", "failures")
    if "target" in options:
        assert result["drawn from"] == options["target"]
    else:
        assert parse_class(result["drawn from"]).size > 20
    assert not (options.get("smallest_value") and any(s.values for s in heuristic.stages))


def test_mixed_models_are_learned_from():
    problems = [mixed_problem(seed) for seed in range(10)]
    heuristic = acebridge.learn(problems, **QUICK)
    assert heuristic.provenance["fingerprints"] == [fingerprint(each) for each in problems]


def test_streams_share_no_problem():
    files, seen = [parse_class(SMALL).generate(seed) for seed in range(10)], []
    for stream in (Stream.TRAINING, Stream.VALIDATION, Stream.REPORT):
        drawn = draw(files, 3, stream, 30)
        seen += {
            fingerprint(each.original if isinstance(each, Shuffled) else each) for each in drawn
        }
    for stream in Stream:
        seen += [fingerprint(each.load()) for each in draw([parse_class(SMALL)], 3, stream, 5)]
    assert len(seen) == len(set(seen)) == 30


def test_a_bad_parameter_is_refused_before_any_learning():
    steps = []
    with pytest.raises(InputError, match="no parameter"):
        acebridge.learn(SMALL, parameters={"x": 1}, on_progress=lambda *step: steps.append(step))
    assert {step for step, _ in steps} <= {"Choosing problems"}


@pytest.mark.parametrize("options", [{"method": "x"}, {"effort": 0}, {"seed": -1}, {"solver": "x"}])
def test_bad_options(options):
    with pytest.raises(InputError):
        acebridge.learn(SMALL, **options)


def test_only_learning_for_time_on_interchangeable_values_sets_symmetry(learned):
    colouring = "colouring:n=60,degree=4.6,colours=3"
    timed = acebridge.learn(colouring, objective="time", **QUICK)
    assert timed.settings == {"ace": {"symmetry": True}}
    assert "symmetry" in timed.provenance["notes"][-1]
    assert not learned.settings and not acebridge.learn(colouring, **QUICK).settings


def test_a_file_that_is_no_journal_is_kept(tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="not a journal"):
        acebridge.learn(SMALL, journal=notes, **QUICK)
    assert notes.read_text() == "mine"
    with pytest.raises(InputError, match="no folder"):
        acebridge.learn(SMALL, journal=tmp_path / "no" / "journal", **QUICK)


@pytest.mark.parametrize("workers", [1, 2])
def test_the_timeout_also_stops_drawing_satisfiable_problems(workers):
    heuristic = acebridge.learn("random:120-10-.2-.17,sat", timeout=0.5, workers=workers)
    assert "before anything was learned" in heuristic.provenance["notes"][-1]


def test_a_class_whose_problems_cannot_be_decided_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "DECIDING_SECONDS", 0.05)
    with pytest.raises(InputError, match="planted"):
        Generated(parse_class("random:120-10-.2-.17,sat"), 0, 0).load()


def test_numpys_numbers_can_be_saved(tmp_path):
    heuristic = acebridge.learn(SMALL, effort=np.float32(1), seed=np.int64(2), timeout=0.01)
    heuristic.save(tmp_path / "h.json")
    assert acebridge.Heuristic.load(tmp_path / "h.json").provenance["seed"] == 2


def test_an_interrupted_run_resumes_to_the_same_heuristic(learned, tmp_path):
    journal = tmp_path / "journal"

    def interrupt(step, done):
        if step == "Validating":
            raise KeyboardInterrupt

    with pytest.raises(api.Interrupted) as caught:
        acebridge.learn(SMALL, journal=journal, on_progress=interrupt, **QUICK)
    assert caught.value.best is not None
    before = journal.read_text().splitlines()
    assert acebridge.learn(SMALL, journal=journal, keep_journal=True, **QUICK) == learned
    after = journal.read_text().splitlines()
    assert after[: len(before)] == before and len(after) < 1.5 * len(before)
    assert len({json.loads(line)["key"] for line in after}) == len(after)
    acebridge.learn(SMALL, journal=journal, **QUICK)
    assert not journal.exists()


def test_a_time_out_keeps_the_journal(tmp_path):
    (journal := tmp_path / "journal").write_text('\n["of an earlier version", [1.0]]')
    assert acebridge.learn(SMALL, journal=journal, timeout=0.01).result is None
    assert journal.read_text().startswith('\n["of an earlier version", [1.0]]')


def test_the_result_and_the_trials_are_typed(learned):
    assert list(learned.result.gain) == learned.provenance["result"]["gain"]
    assert learned.result.learned_mean == learned.provenance["result"]["learned mean"]
    tested = [trial for trial in learned.trials if trial.step == "Testing"]
    assert tested[-1].heuristic == learned
    assert tested[-1].failures == pytest.approx(learned.result.learned_mean * tested[-1].runs)
    assert len(learned.trials_frame()) == len(learned.trials) > 100


def test_a_target_that_is_too_hard_is_tuned_on_a_smaller_class_and_judged_whole():
    target = "random:70-8-.137-.34"
    learner = LearnerParameters(screening=Budget(validation_runs=40_000))
    learned = acebridge.learn(SMALL, target=target, learner=learner, **QUICK)
    assert any(note.startswith(f"{target} is too hard") for note in learned.notes)
    steps = {trial.step for trial in learned.trials if trial.problems == target}
    assert steps == {"Choosing problems", "Validating", "Testing"}


def test_a_problem_that_is_given_twice_is_not_called_unseen():
    copies = [parse_class(SMALL).generate(seed % 2) for seed in range(10)]
    result = acebridge.learn(copies, effort=0.002, workers=1).result
    assert not result.unseen and result.gain.low is None


@pytest.mark.parametrize(
    "make",
    [
        lambda: Budget(confidence=1),
        lambda: Budget(factors=-0.1),
        lambda: LearnerParameters(screening=3),
        lambda: Budget(work=0),
        lambda: Budget(training_growth=2),
        lambda: Budget(margin=float("nan")),
    ],
)
def test_parameters_validate_themselves(make):
    with pytest.raises(InputError):
        make()


def test_a_target_that_is_also_a_source_is_not_called_unseen():
    problems = [parse_class(SMALL).generate(seed) for seed in range(10)]
    again = [parse_class(SMALL).generate(seed) for seed in range(4)]
    assert acebridge.learn(problems, effort=0.002, workers=1).result.unseen
    assert not acebridge.learn(problems, target=again, effort=0.002, workers=1).result.unseen
