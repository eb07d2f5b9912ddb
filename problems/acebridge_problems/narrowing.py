"""Wide domains, narrowed by their constraints. No solution is lost."""

from collections import deque
from dataclasses import replace

from acebridge_problems import limits
from acebridge_problems.domains import Domain
from acebridge_problems.problem import Problem

# Bounds can creep one value at a time, as under x < y and y < x.
_VISITS = 100


def narrowed(problem: Problem) -> Problem:
    """A problem with the same solutions whose domains can all be listed, or else InputError."""
    if max(map(len, problem.domains), default=0) > limits.WIDE:
        problem = replace(problem, domains=narrow_domains(problem))
        for x, domain in enumerate(problem.domains):
            what = "an expression" if x in problem.auxiliary else f"variable {problem.names[x]}"
            subject = f"{problem.name}: {what}, even when narrowed by its constraints,"
            limits.DOMAIN_SIZE.check(len(domain), subject)
    limits.TOTAL_VALUES.check(sum(map(len, problem.domains)), problem.name)
    check_reach(problem)
    return problem


def check_reach(problem: Problem) -> None:
    """Refuse a problem on which a solver's 64-bit arithmetic could overflow."""
    reach = max((c.reach(problem.domains) for c in problem.constraints), default=0)
    limits.MAGNITUDE.check(reach, f"{problem.name}: a sum or a product")


def narrow_domains(problem: Problem) -> list[Domain]:
    """The domains after propagating bounds. Only the wide ones change."""
    domains = list(problem.domains)
    wide = [x for x, domain in enumerate(domains) if len(domain) > limits.WIDE]
    if not wide:
        return domains
    watchers: dict[int, list[int]] = {x: [] for x in wide}
    for index, constraint in enumerate(problem.constraints):
        for x in watchers.keys() & constraint.scope:
            watchers[x].append(index)
    queued = {index for indices in watchers.values() for index in indices}
    queue = deque(sorted(queued))
    for _ in range(_VISITS * len(queue) + _VISITS**2):
        if not queue or not all(domains[x] for x in problem.constraints[queue[0]].scope):
            break
        index = queue.popleft()
        queued.remove(index)
        for x, domain in list(problem.constraints[index].narrow(domains)):
            if x in watchers and len(domain) < len(domains[x]):
                domains[x] = domain
                queue.extend(other for other in watchers[x] if other not in queued)
                queued.update(watchers[x])
    if not all(domains):
        return [() if x in watchers else domain for x, domain in enumerate(domains)]
    return domains
