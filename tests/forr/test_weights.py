"""The trace, the credit for comments and the metaknowledge, on cases worked by hand."""

import numpy as np
import pytest

from acebridge import Advisor, Heuristic, Options, Problem, Stage
from acebridge.engine.network import network_of
from acebridge.learning.forr import Language, Settings, Structure, language
from acebridge.learning.forr.hierarchy import LEAST_WEIGHT, Electorate, assemble
from acebridge.learning.forr.metaknowledge import POOL, Comments, Ledger, Standing
from acebridge.learning.forr.restructuring import restructure
from acebridge.learning.forr.trace import Decisions, attempt, benchmark_comments, read_decisions
from acebridge.learning.forr.weights import credit
from acebridge_problems import AllDifferent, Table

THREE = ("min: dom", "max: dom", "max: deg")
SILENT = [5, 5, 5]


def decisions(strengths, chosen, digression, assigned=0.0):
    count, advisors, options = np.shape(strengths)
    work = np.tile(1000 * np.arange(1, advisors + 1), (count, 1))
    arrays = np.full(count, options), np.array(chosen), np.array(digression)
    return Decisions(np.float32(strengths), work, *arrays, np.full(count, assigned))


@pytest.fixture
def said():
    """A correct decision and an error of 4 nodes. The last two are the pool and the benchmark."""
    correct = [[10, 5, 0], [0, 5, 10], SILENT, SILENT, [5, 9, 5]]
    error = [[10, 10, 1], [0, 5, 10], SILENT, SILENT, SILENT]
    return Comments(decisions([correct, error], [0, 1], [0, 4]))


def ledger_with(weights, **settings):
    """By stage, the weights of the Advisors on variables, the pool and the benchmark."""
    ledger = Ledger("variable", Settings(**{"advisors": THREE, **settings}))
    for name in ("heard", "comments"):
        ledger.sums[name][:] = 100
    ledger.sums["credit"][:], ledger.opinions[:] = 100 * np.array(weights), 100
    ledger.sums["squares"][:] = 100 * (np.array(weights) ** 2 + 0.01)
    return ledger


def built(ledger, break_point=0.5, **structure):
    values, structure = Ledger("value", ledger.settings), Structure(**structure)
    return assemble(Electorate(ledger, structure), Electorate(values, structure), break_point)


def classes(stage):
    return [[str(advisor) for advisor in group] for group in stage.variables]


@pytest.mark.parametrize("branching", ["binary", "k-way"])
def test_the_trace_holds_the_path_and_the_roots_of_digressions(branching):
    # Under x=0, three pigeons have two holes, which takes two more nodes to refute.
    no_third_hole = [Table((0, y), np.array([[0, 2]]), supports=False) for y in (1, 2, 3)]
    problem = Problem("p", list("xabc"), [range(3)] * 4, [AllDifferent((1, 2, 3)), *no_third_hole])
    first, smallest = Advisor("min", "index"), Advisor("min", "value")
    heuristic = Heuristic(
        (Stage(((first,),), ((smallest,),)),), "lexical", branching, comments="ranks"
    )
    options, panel = Options(propagation="arc"), ((first,), (smallest,))
    _, state = attempt(network_of(problem), heuristic, options, panel=panel)
    variables, values = (read_decisions(state, subject, 1) for subject in (0, 1))
    assert values.digression.tolist() == [4, 0, 0, 0]
    assert values.options.tolist() == [3, 2, 3, 2]
    assert variables.digression.tolist() == ([4, 0, 0, 0] if branching == "binary" else [4, 0, 0])
    assert variables.strengths[0, 0].tolist() == [10, 9, 8, 5]
    assert variables.assigned.tolist()[-2:] == [0.25, 0.5]


def test_credit_by_share(said):
    assert credit("share", said, 8)[:, :2].tolist() == [[1, 0], [0, 1]]


def test_blame_is_in_proportion_to_the_digression(said):
    assert credit("digression", said, 8)[:, :2].tolist() == [[1, 0], [-0.5, 0]]
    said.digression[1] = 6
    assert credit("digression", said, 8)[1, 0] == -0.75


def test_credit_by_relative_support(said):
    assert credit("support", said, 8)[:, :2] == pytest.approx(np.array([[1, -1], [-3 / 7, 0]]))


def test_risk_scales_only_the_penalties_for_errors(said):
    risk = np.tile([5.0, 0, 0, 0, 0], (2, 1))
    plain, scaled = credit("support", said, 8), credit("support", said, 8, risk)
    assert scaled[1, 0] == pytest.approx(3 * plain[1, 0])
    assert (scaled[0] == plain[0]).all()


def test_all_eight_kinds_of_metaknowledge(said):
    ledger = Ledger("variable", Settings(THREE, window=2))
    votes, everyone = np.array([[2, 1, 1, 0, 0]]), np.ones(5, bool)
    ledger.add(said, np.zeros((2, 5)), everyone, votes)
    ledger.add(said, credit("share", said, 8), everyone, votes)
    kinds = {name: own[0, :3].tolist() for name, own in ledger.metaknowledge().items()}
    assert kinds == {
        "accuracy": [0.25, 0.25, 0.05],
        "stability": [0.125, 0.125, 0],
        "utility": [0.25, 0.125, pytest.approx(0.05 / 3)],
        "influence": [1, 0.5, 0],
        "novelty": [1, 1, 0],
        "acuity": [0.75, 1, 0],
        "involvement": [1, 1, 0],
        "risk": [2, 0, 0],
    }
    assert ledger.stable()[0, :3].tolist() == [False, False, True]


def test_each_stage_has_its_own_weights():
    ledger = Ledger("variable", Settings(THREE, stages=(0.2, 0.8)))
    said = Comments(decisions([[[10, 5, 0]] * 5], [0], [0], assigned=0.5))
    ledger.add(said, credit("support", said, 1), np.ones(5, bool), np.ones((3, 5)))
    assert ledger.weights()[:, 0].tolist() == [0.05, 1, 0.05]


def test_the_benchmark_comments_on_n_options_with_probability_a_half_to_the_n():
    many = decisions(np.full((20_000, 1, 12), 5), [0] * 20_000, [0] * 20_000)
    strengths = benchmark_comments(many, np.random.default_rng(0))
    assert set(strengths.ravel()) == set(range(11))
    assert (strengths != 5).sum(axis=1).mean() == pytest.approx(2 * 10 / 11, rel=0.03)


def test_advisors_below_the_benchmark_are_dropped_stage_by_stage():
    ledger = ledger_with([[0.5, -0.2, 0.05, 0, 0.1], [0.05, 0.3, 0.2, 0, 0.1]], stages=(0.5,))
    assert list(map(classes, built(ledger).stages)) == [[["min dom"]], [["max dom", "max deg"]]]
    kept = built(ledger, drop=False).stages[0].variables[0]
    assert [advisor.weight for advisor in kept] == [0.5, 0.05, LEAST_WEIGHT]


def test_the_discount():
    ledger = ledger_with([[0.5, 0.5, 0.5, 0, 0]])
    ledger.opinions[0, :3] = 10, 4, 30
    assert [a.weight for a in built(ledger).stages[0].variables[0]] == [0.5, 0.5, 0.2]


def test_prioritization_by_accuracy_or_by_all_metaknowledge():
    ledger = ledger_with([[0.3, 0.5, 0.49, 0, 0]])
    assert classes(built(ledger, classes=2).stages[0]) == [["max dom", "max deg"], ["min dom"]]
    for name in ("drove", "novelty", "acuity", "followed"):
        ledger.sums[name][0] = 10, 0, 90, 5, 5
    ledger.sums["work"][0, :3] = 1, 1000, 1
    assert classes(built(ledger, classes=9, merit="metaknowledge").stages[0])[0] == ["max deg"]


def test_while_learning_only_stable_advisors_are_restructured():
    ledger = ledger_with([[0.5, -0.2, -0.1, 0, 0]], window=2)
    ledger.history.extend([ledger.weights(), ledger.weights() + np.array([0, 1, 0, 0, 0])])
    (group,) = Electorate(ledger, Structure(), np.ones(5, bool)).groups(0)
    assert list(map(str, group)) == ["min dom", "max dom"]
    ledger.history[-1][0, -1] = 1  # now the benchmark is unstable
    assert len(Electorate(ledger, Structure(), np.ones(5, bool)).groups(0)[0]) == 3


def test_promotion_in_one_stage():
    ledger = ledger_with([[0.3, 0.5, 0.4, 0, 0]] * 2, stages=(0.5,))
    first, second = built(ledger, promote=("best", "later"), promote_stages=(2,)).stages
    assert not first.promoted
    assert [(r.action, r.expression) for r in second.promoted] == [
        ("veto", "dom - ddeg"),
        ("max", "dom"),
    ]


def test_the_final_stage():
    ledger = ledger_with([[0.3, 0.5, 0.4, 0, 0]])
    early, late = built(ledger, 0.6, final_stage="best").stages
    assert (early.end, len(early.variables)) == (0.6, 1)
    assert classes(late) == [["max dom"], *classes(early)]
    ledger.sums["heard"][0, 1] = 1000  # max dom now seldom comments
    assert classes(built(ledger, final_stage="best").stages[1])[0] == ["max deg"]
    assert built(ledger, final_stage="arbitrary").stages[1].variables == ()


def test_learned_boundaries_shared_and_individual():
    weights = [
        [0.8, 0.2, 0.3, 0, 0],
        [0.81, 0.2, 0.3, 0, 0],
        [0.1, 0.9, 0.31, 0, 0],
        [0.1, 0.9, 0.9, 0, 0],
    ]
    ledger = ledger_with(weights, equal_stages=4)
    ends = {
        boundaries: [stage.end for stage in built(ledger, boundaries=boundaries).stages]
        for boundaries in ("given", "shared", "individual")
    }
    assert ends == {"given": [0.25, 0.5, 0.75, 1], "shared": [0.5, 1], "individual": [0.5, 0.75, 1]}
    own = [s.variables[0] for s in built(ledger, boundaries="individual").stages]
    degree = [next(a.weight for a in group if a.expression == "deg") for group in own]
    assert degree == pytest.approx([0.91 / 3, 0.91 / 3, 0.9])


def test_expressions_are_monitored_then_pooled_then_made_individual():
    offered = Language((), ("deg*ddeg", "dom*deg"))
    ledger = ledger_with(
        [[0, -0.3, 0.6, 0.4, -0.2, 0.5, 0]],
        advisors=("min: dom",),
        language=offered,
        equal_stages=1,
    )

    def voting():
        return {str(a): round(a.weight, 3) for _, a in built(ledger).stages[0].advisors()}

    assert voting() == {}
    language.review(ledger)
    assert voting() == {"max deg*ddeg": 0.25, "min dom*deg": 0.25}
    heard = decisions([[SILENT, SILENT, [10, 0, 5], [6, 0, 9], SILENT]], [0], [0])
    assert language.with_language_advisor(ledger, heard).strengths[0, -1].tolist() == [8, 0, 7]
    language.review(ledger)
    assert voting() == {"min dom*deg": 0.5, "max deg*ddeg": 0.06}  # under the discount again
    assert ledger.standing[0, 2] == Standing.INDIVIDUAL != ledger.standing[0, POOL]


def test_the_usual_language_has_products_and_quotients_in_three_stages():
    settings = Settings(("min: dom / deg",), language=Language())
    assert settings.ends == (0.2, 0.8, 1)
    assert len(settings.candidates) == 6 * 2 * 2 - 1
    assert Advisor("max", "deg*ddeg") in settings.candidates


@pytest.mark.parametrize(
    ("kind", "best"),
    [
        ("drop", {"drop": False}),
        ("stages", {"boundaries": "individual"}),
        ("prioritization", {"classes": 5, "merit": "metaknowledge"}),
        ("promotion", {"promote": ("later",), "promote_stages": (2,)}),
        ("final-stage", {"final_stage": "arbitrary"}),
        ("planners", {"planners": ("no-tree",)}),
        ("recognition", {"recognition": "take-the-last"}),
    ],
)
def test_restructuring_adopts_a_clear_gain_and_not_a_lucky_one(kind, best):
    def trial(costs):
        return lambda structure: costs if structure == Structure(**best) else [10] * 20

    assert restructure(Structure(), [kind], 3, trial([8] * 20)) == Structure(**best)
    assert restructure(Structure(), [kind], 3, trial([0, 19] * 10)) == Structure()
