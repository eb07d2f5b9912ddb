import pytest

from acebridge.quality import gap, primal_integral


@pytest.mark.parametrize(
    ("objective", "best", "expected"),
    [
        (125, 100, 0.2),
        (80, 100, 0.2),
        (-80, -100, 0.2),
        (0, 0, 0),
        (3, 0, 1),
        (5, -5, 1),
        (None, 7, 1),
    ],
)
def test_the_gap(objective, best, expected):
    assert gap(objective, best) == pytest.approx(expected)


def test_the_primal_integral_is_the_mean_gap_over_the_limit():
    improvements = [(1, 200), (3, 125), (8, 100), (12, 90)]
    assert primal_integral(improvements, 100, 10) == pytest.approx((1 + 2 * 0.5 + 5 * 0.2) / 10)
    assert primal_integral(improvements, 100, 2) == pytest.approx(0.75)
    assert primal_integral([], 100, 10) == primal_integral(improvements, 100, 0) == 1
