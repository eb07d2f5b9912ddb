"""The user's model with a new search annotation, and nothing else changed."""

import os
from functools import partial
from pathlib import Path

from acebridge.solver import SIGNATURE_OF_SEARCH
from acebridge_exporters.minizinc.own.search import ModelSearch, written_part
from acebridge_exporters.minizinc.own.source import Source


def tuned_model(source: Source, search: ModelSearch | None, out: Path) -> str:
    """Without a search, the model's own stays. In another folder, the user's includes follow."""
    annotations, comments = source.annotations, [SIGNATURE_OF_SEARCH]
    if search:
        annotations = search.annotations(partial(written_part, source))
    if search and search.lns:
        comments.append("It is a large-neighbourhood search for Gecode, so give it a time limit.")
        comments.append(
            "It finds good solutions, but proves neither an optimum nor that none exists."
        )
    elif search and search.restarts != "none" and not source.optimises:
        comments.append("It is for one solution. To list them all, remove the restarts.")
    lines = [f"% {comment}" for comment in comments] + [f":: {each}" for each in annotations]
    includes = None
    if not os.path.samefile(out.absolute().parent, source.path.absolute().parent):
        folder = out.absolute().parent.resolve()
        includes = {
            path: Path(os.path.relpath(path.resolve(), folder)) for _, path in source.includes
        }
    return source.with_annotation("".join(f"\n  {line}" for line in [*lines, ""]), includes)
