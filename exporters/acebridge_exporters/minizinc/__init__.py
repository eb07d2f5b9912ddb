"""MiniZinc: a heuristic as a search annotation, run by Gecode."""

from dataclasses import replace

from acebridge.heuristic import Heuristic
from acebridge.solver import Abilities, Export, Options, Run, Search
from acebridge.solving import check_search, search_for
from acebridge_exporters.hosting.posting import GLOBALS
from acebridge_exporters.hosting.runs import (
    Progress,
    check_options,
    limit,
    own_model,
    strength_of,
    timed_run,
)
from acebridge_exporters.minizinc import running
from acebridge_exporters.minizinc.annotation import (
    NAME,
    NATIVES,
    annotate,
    model_search,
    suits_any_data,
)
from acebridge_exporters.minizinc.own import running as own_running
from acebridge_exporters.minizinc.own.source import read_source
from acebridge_exporters.minizinc.own.writing import tuned_model
from acebridge_exporters.minizinc.tuning import MiniZincTuning
from acebridge_exporters.minizinc.writing import model_text, named_output, writable
from acebridge_problems import (
    InputError,
    MiniZincModel,
    Objective,
    Opaque,
    Origin,
    Problem,
    read_minizinc,
)


class MiniZinc:
    name = NAME
    abilities = Abilities(callback=False, constraints=GLOBALS, optimises=True)
    natives = tuple(NATIVES)
    tuning = MiniZincTuning()

    def version(self) -> str:
        return running.version()

    def read(self, model: object) -> Problem | None:
        if not isinstance(model, MiniZincModel):
            return None
        problem = read_minizinc(model)
        if problem.goal != "satisfy" and not problem.objective:  # a float, which only it can see
            problem.objective = Objective(problem.constant(0), problem.goal == "maximize")
            problem.constraints.append(Opaque((), "objective"))
        complete = Opaque not in map(type, problem.constraints)
        problem.origin = Origin(NAME, model, complete)
        return problem

    def solve(self, problem: Problem, search: Search, options: Options) -> Run:
        if (model := own_model(problem, NAME)) and suits_any_data(search):
            check_options(replace(options, parameters={}), NAME, [])
            return own_running.run(model, model_search(read_source(model.model), search), options)
        check_options(options, NAME, ["arc", "global"])
        strength = strength_of(problem, options.propagation)

        def write_and_run(search: Search, progress: Progress) -> Run:
            written = writable(replace(problem, objective=None) if options.count else problem)
            seconds = options.timeout and options.timeout / 2  # the rest is for the search
            annotation, order, adapted = annotate(written, search, options.seed, seconds)
            report = progress.report
            report.probes, report.probe_failures = order.probes, order.probe_failures
            report.adapted = tuple(adapted)
            if written.objective and (domain := written.domains[written.objective.variable]):
                progress.set_bound(domain[0], domain[-1])
            text = model_text(written, annotation, strength == "global", progress.check_time)
            text += f"output [show([{','.join(f'x{x}' for x in range(len(written.names)))}])];\n"
            if annotation.restarts and not options.count and all(written.domains):
                text += "restarts = true;\n"
            start_work, node_work = running.estimated_work(written, len(text))
            start_work += order.work
            affordable = max(limit(options.work_limit) - start_work, start_work) / node_work
            most_nodes = min(limit(options.node_limit), affordable)
            run = progress.result(running.solve_text(text, progress, most_nodes))
            run.setup_work, run.work = start_work, start_work + node_work * run.nodes
            return run

        result = timed_run(NAME, problem, search, options, write_and_run)
        result.propagation = strength
        return result

    def export(self, heuristic: Heuristic, request: Export) -> str | bytes:
        search = search_for(heuristic, NAME)
        check_search(self, search)
        if request.model and request.out:
            if not suits_any_data(search):
                raise InputError(
                    "a model's annotation must hold for any data: give dom, dom/wdeg, lex, or what "
                    f"`ace learn {request.model.name} DATA... --for minizinc` writes"
                )
            source = read_source(request.model)
            text = tuned_model(source, model_search(source, search), request.out)
            return text.encode("utf-8", "surrogateescape")  # as the file was read
        if request.problem is None:
            raise InputError("a MiniZinc order is made for one problem; name it with --problem")
        problem = writable(request.problem)
        annotation, _, _ = annotate(problem, search, 0)
        whole = strength_of(problem) == "global"
        return model_text(problem, annotation, whole) + named_output(problem)


SOLVER = MiniZinc()
