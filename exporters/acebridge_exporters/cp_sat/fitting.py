"""How much of a plan holds on a given model, and the reasons for what is left out."""

import os
from collections.abc import Mapping, Set
from dataclasses import replace
from typing import Any

from acebridge_exporters.cp_sat.plan import Plan, native_plan, workers_in
from acebridge_exporters.cp_sat.safety import ORDERABLE, SAFE, difference, safe_part

_BRANCHINGS = {"fixed": "FIXED_SEARCH", "alternate": "PARTIAL_FIXED_SEARCH"}
_WORKERS_WITH_FIXED = 8
"""Among so many, one follows the strategy anyway. The parameter would bind the others to it too."""


class Fitting:
    """The steps are in the order of their methods. The first needs no reading of the model."""

    def __init__(self, plan: Plan, kinds: Set[str], theirs: Mapping[str, Any]) -> None:
        """`kinds` are the model's constraints, and `theirs` the user's parameters."""
        self.plan, self.kinds, self.theirs = plan, kinds, theirs
        self.notes: list[str] = []
        self.unlike = False
        """Whether something is left out because the heuristic was not learned for this case."""
        if plan.kinds is not None and (reason := difference(kinds, plan.kinds)):
            self.plan, self.unlike = native_plan("default"), True
            self.notes.append(f"the heuristic is not used, since {reason}")
        elif plan.reads_model and not kinds <= ORDERABLE:
            self.drop_search(f"it could change CP-SAT's answer on {_listed(kinds - ORDERABLE)}")
        elif plan.hint and theirs.get("fix_variables_to_their_hinted_value"):
            self.plan = replace(plan, hint=0)
            self.notes.append("there is no hint, since you fix the variables to theirs")

    def drop_search(self, reason: str) -> None:
        """Neither the order nor the hint."""
        self.drop_order(reason)
        self.plan = replace(self.plan, hint=0)

    def drop_order(self, reason: str) -> None:
        self.plan = self.plan.without_order()
        self.notes.append(f"the order is not used, since {reason}")

    def after_dive(self, size: int, dived: float) -> None:
        """`dived` is the share of the `size` variables that the dive fixed."""
        plan, validated = self.plan, self.plan.validated
        if plan.search == "if-solved" and dived < 1:
            self.drop_order("its dive found no solution")
        elif plan.search == "if-solved":
            self.plan = replace(plan, search="alternate")
        elif validated and size > validated.variables:
            self.notes.append(
                f"it was validated on up to {validated.variables} variables, not {size}"
            )
            if validated.rules_out(size, dived):
                self.drop_order("its dive ended early")
                self.unlike = True
            elif dived < 1 and plan.fallback is not None:
                self.plan = replace(plan, parameters=plan.fallback)
                self.notes.append("the parameters are those that suit CP-SAT's own search")
            self._take_turns()

    def _take_turns(self) -> None:
        if self.plan.search == "fixed":
            self.plan = replace(self.plan, search="alternate")
            self.notes.append("the order alternates with CP-SAT's own search")

    def parameters(self) -> dict[str, Any]:
        """All that is to be set."""
        validated, workers = self.plan.validated, workers_in(self.theirs, 0)
        trusted = bool(validated or self.plan.native)  # or else it was asked for by name
        wanted = dict(self.plan.parameters)
        optimises = "objective" in self.kinds
        if validated and (workers_in(validated.parameters, 1) == 1) != (workers == 1):
            trusted = False
            if self.plan.search == "fixed" or (wanted and optimises):
                self.notes.append("it was validated with another number of workers")
                self._take_turns()
                self.unlike = True
        if wanted and optimises and not trusted:
            reason = "under an objective they must be validated first"
            self.notes.append(f"left out {_listed(wanted.keys())}, since {reason}")
            wanted = {}
        safe = safe_part(wanted, self.kinds)
        if unsafe := wanted.keys() - safe.keys():
            risks = {kind for name in unsafe for kind in self.kinds - SAFE[name][wanted[name]]}
            reason = f"that could change CP-SAT's answer on {_listed(risks)}"
            self.notes.append(f"left out {_listed(unsafe)}, since {reason}")
        has_own_worker = optimises and (workers or os.cpu_count() or 1) >= _WORKERS_WITH_FIXED
        if self.plan.search == "fixed" or (self.plan.search == "alternate" and not has_own_worker):
            safe["search_branching"] = _BRANCHINGS[self.plan.search]
        self.notes += [f"your {name} is kept" for name in safe if name in self.theirs]
        return {name: value for name, value in safe.items() if name not in self.theirs}


def _listed(names: Set[str]) -> str:
    return ", ".join(sorted(names))
