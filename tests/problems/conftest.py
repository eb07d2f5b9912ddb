import pytest

from acebridge_problems import limits, read_problem
from acebridge_problems.constraints import all_different, cumulative
from acebridge_problems.decompose import Decomposer, counting, modeller, tabulation


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Read text or bytes as a file of the given name."""
    folder = tmp_path_factory.mktemp("instances")

    def read(content, name="case.xml", **options):
        path = folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_problem(path, **options)

    return read


@pytest.fixture(scope="session")
def xcsp3(read):
    """Read an instance from its declarations and its constraints."""
    return lambda variables, constraints: read(
        f'<instance format="XCSP3" type="CSP"><variables>{variables}</variables>'
        f"<constraints>{constraints}</constraints></instance>"
    )


@pytest.fixture(params=["tabulated", "decomposed", "wide", "digits", "compact"])
def route(request, monkeypatch):
    """Send small inputs down the routes that large ones take."""
    if request.param != "tabulated":
        most = 0 if request.param in ("decomposed", "compact") else 6
        for name in ("_TINY", "_SMALL", "_MEDIUM", "_LARGE"):
            monkeypatch.setattr(tabulation, name, most)
        monkeypatch.setattr(modeller, "_TABULATED", most)
        monkeypatch.setattr(all_different, "_FEW", 0)
        monkeypatch.setattr(cumulative, "_TIMETABLE", 0)
    if request.param == "digits":
        monkeypatch.setattr(Decomposer, "nameable", lambda self, term: self.width(term) < 6)
        monkeypatch.setattr(limits, "WIDE", 4)
    if request.param == "wide":
        monkeypatch.setattr(limits, "WIDE", 2)
    if request.param == "compact":  # as if the file had an objective

        def begin(self, problem):
            Decomposer.__init__(self, problem)
            self.become_compact()

        monkeypatch.setattr(counting, "_MOST_CLAUSES", 0)
        monkeypatch.setattr(modeller.Modeller, "__init__", begin)
    return request.param
