"""What a study found, and what its reader must know, in sentences."""

import math
from collections import Counter

from acebridge.evaluation.store import Record
from acebridge.quality import gap
from acebridge.study.optimisation import horizon
from acebridge.study.plan import Plan
from acebridge.study.running import finished
from acebridge.study.statistics import LEVEL
from acebridge.study.summary import Gain, Measures, Row
from acebridge.study.tables import interval, number, percent
from acebridge_problems import Problem


def verdict(measures: Measures, rows: list[Row]) -> list[str]:
    """One sentence for each comparison, the best entrant of each solver first."""
    if rows[0].optimised:
        return _optimisation_verdict(measures, rows)
    plan = measures.plan
    solvers = list(dict.fromkeys(row.solver for row in rows))
    order = sorted(
        range(len(rows)),
        key=lambda i: (solvers.index(rows[i].solver), -rows[i].solved, rows[i].failures),
    )
    sentences = [
        _compared(plan.title(i), rows[i], rows[plan.baselines[i]]) for i in order if rows[i].gain
    ]
    if len(solvers) > 1:
        best = min(order, key=lambda i: (-rows[i].solved, rows[i].par2 or rows[i].seconds))
        sentences.append(
            f"Across solvers, {plan.title(best)} solved the most in the least time: "
            f"{rows[best].solved} of {rows[best].runs} in {number(rows[best].seconds)} seconds."
        )
    return sentences or [f"{plan.title(0)} solved {rows[0].solved} of {rows[0].runs} runs."]


def _optimisation_verdict(measures: Measures, rows: list[Row]) -> list[str]:
    plan = measures.plan
    solvers = list(dict.fromkeys(row.solver for row in rows))
    ranked = sorted(range(len(rows)), key=lambda i: rows[i].primal_integral or 0)
    if not any(row.with_solution for row in rows):
        return ["No run found a solution."]
    sentences = []
    for i in sorted(ranked, key=lambda i: solvers.index(rows[i].solver)):
        row, base = rows[i], rows[plan.baselines[i]]
        if row is base:
            continue
        sentence = f"{plan.title(i)} {_quality(row)}. {base.heuristic} {_quality(base)}."
        if row.with_solution or base.with_solution:
            sentence += f" {_tested(row.gain['primal_integral'])}"
        if row.learned_on:
            sentence += " It was learned on some of these instances."
        sentences.append(sentence)
    best = ranked[0]
    if len(solvers) > 1:
        rival = next(i for i in ranked if rows[i].solver != rows[best].solver)
        ours, theirs = (percent(rows[i].primal_integral or 0) for i in (best, rival))
        sentences.append(
            f"Across solvers, {plan.title(best)} had the lowest primal integral: {ours} against "
            f"{theirs} for {plan.title(rival)}. {_tested(measures.across_solvers(best, rival))}"
        )
    return sentences or [f"{plan.title(best)} {_quality(rows[best])}."]


def _quality(row: Row) -> str:
    if not row.with_solution:
        return "found no solution"
    text = f"had a primal integral of {percent(row.primal_integral or 0)}"
    text += f" and a final gap of {percent(row.gap or 0)}"
    if row.with_solution < row.runs:
        text += f", with a solution in {row.with_solution} of {row.runs} runs"
    return f"{text}, and proved {row.proofs} of {row.runs} optimal" if row.proofs else text


def _compared(title: str, row: Row, base: Row) -> str:
    solved = f"solved {row.solved} of {row.runs} runs against {base.solved} for {base.heuristic}"
    if "failures" not in row.gain:
        return f"{title} {solved}, in {number(row.seconds)} seconds against {number(base.seconds)}."
    gain = row.gain["failures"]
    fewer = gain.ratio > 1
    if gain.bound not in ("exact", "lower" if fewer else "upper"):
        return f"{title} {solved}; unfinished runs leave the ratio of failures open."
    if gain.ratio == 1:
        claim = f"as many failures as {base.heuristic}"
    elif 0 < gain.ratio < math.inf:
        factor = number(max(gain.ratio, 1 / gain.ratio))
        if gain.bound != "exact":
            factor = f"at least {factor}"
        claim = f"{factor} times {'fewer' if fewer else 'more'} failures than {base.heuristic}"
        claim += f" (95% interval {interval(gain)})" if fewer and interval(gain) else ""
    else:
        claim = f"{row.failures:,} failures against {base.failures:,} for {base.heuristic}"
    unfinished = f" It {solved}." if gain.bound != "exact" else ""
    seen = " It was learned on some of these instances." if row.learned_on else ""
    speed = row.gain["seconds"]
    slower = fewer and speed.p < LEVEL and 0 < speed.ratio < 1 and gain.bound == "exact"
    cost = f" But it took {number(1 / speed.ratio)} times as long." if slower else ""
    return f"{title} had {claim}. {_tested(gain)}{unfinished}{cost}{seen}"


def _tested(gain: Gain) -> str:
    p = "p < 0.001" if gain.p < 0.001 else f"p = {gain.p:.3f}"
    judged = "significant" if gain.p < LEVEL else "not significant"
    if gain.p < LEVEL and (gain.wins - gain.losses) * (gain.ratio - 1) < 0:
        judged += ", but the other way; a few instances decide the total"
    return f"Instances won {gain.wins}, lost {gain.losses}: {judged} ({p})."


def notes(plan: Plan, rows: list[Row], records: list[Record]) -> list[str]:
    found = list(plan.notes)
    if any(row.gain for row in rows):
        found.append("A gain is the baseline's total over the heuristic's, in the same solver.")
    if any("gap" not in record and not finished(record) for record in records):
        found.append(
            "Unfinished runs count at their figure so far: >= and <= mark bounds, and ~ a ratio "
            "with unfinished runs on both sides."
        )
    if rows[0].optimised:
        found += _optimisation_notes(plan, rows, records)
    for i, row in enumerate(rows):
        title, own = plan.title(i), records[i :: len(rows)]
        if row.learned_on:
            found.append(f"(!) {title} was learned on {row.learned_on} of these instances.")
        for error, count in Counter(r["error"] for r in own if "error" in r).most_common(3):
            found.append(f"{title}, {count} of {row.runs} runs: {error}.")
        if any("objective" in run and "improvements" not in run for run in own):
            found.append(f"{title} gave no times of solutions, so they count from a run's end.")
        if adapted := dict.fromkeys(change for r in own for change in r.get("adapted", ())):
            found.append(f"{title} was adapted: {'; '.join(list(adapted)[:5])}.")
    if any("threads" in record for record in records):
        found.append(
            "Counters of a search on several threads are not compared. Its times need the cores "
            "to themselves: use one worker."
        )
    models = (isinstance(case.instance, Problem) and case.instance.origin for case in plan.cases)
    if plan.seeds > 1 and any(models):
        found.append("A solver's own model is not shuffled: its seeds vary only the search.")
    return found


def _optimisation_notes(plan: Plan, rows: list[Row], records: list[Record]) -> list[str]:
    size = plan.seeds * len(plan.entrants)
    runs = {place: records[place * size : (place + 1) * size] for place in range(len(plan.cases))}
    runs = {place: own for place, own in runs.items() if "gap" in own[0]}
    listed = [place for place in runs if place in plan.best]
    if not listed:
        best = "the best objective of all runs"
    elif len(listed) < len(runs):
        best = f"the best known objective, or for {len(runs) - len(listed)} unlisted instances "
        best += "to the best of all runs"
    else:
        best = "the best known objective"
    end, unit = horizon(plan, records)
    found = [
        f"The gap is to {best}, and is 100% without a solution. The primal integral is the mean "
        f"gap over the first {number(end)} {'s' if unit == 'seconds' else 'units of work'}."
    ]
    if any(0 < (row.with_solution or 0) < (row.optimised or 0) for row in rows):
        found.append("A figure in brackets is the mean of only the runs with a solution.")
    for place in listed:
        name, known = plan.cases[place].name, plan.best[place]
        if gap(runs[place][0]["best"], known) > 1e-9:
            better = runs[place][0]["best"]
            found.append(f"On {name} a run beat the best known {known:.15g}, with {better:.15g}.")
        elif proved := [run for run in runs[place] if finished(run) and run["gap"] > 1e-9]:
            found.append(
                f"On {name} the best known {known:.15g} is better than the proved optimum "
                f"{proved[0]['objective']:.15g}; check that it belongs to this model."
            )
    return found
