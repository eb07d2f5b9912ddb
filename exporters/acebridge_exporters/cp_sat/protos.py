"""CP-SAT's model as a protobuf message, which unlike its native wrapper is safe to read."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from google.protobuf import json_format, message, text_format
from ortools.sat import cp_model_pb2, sat_parameters_pb2
from ortools.sat.python import cp_model

from acebridge_problems import InputError
from acebridge_problems.files import read_bytes

MARK = "acebridge:"
"""The names of the variables that we add to a model begin with this."""

_REFERENCES = {
    "vars",
    "literals",
    "enforcement_literal",
    "active_literals",
    "f_direct",
    "f_inverse",
}
_INTERVALS = {"intervals", "x_intervals", "y_intervals"}


def message_of(model: cp_model.CpModel) -> Any:
    # A file is the only way to the binary form, and far quicker than the text form.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.pb")
        if not model.export_to_file(str(path)):
            raise OSError(f"CP-SAT cannot write to the temporary folder {folder}")
        return cp_model_pb2.CpModelProto.FromString(path.read_bytes())


def model_of(text: str) -> cp_model.CpModel:
    model = cp_model.CpModel()
    model.proto.parse_text_format(text)
    return model


def load_model(path: Path, binary: bool) -> cp_model.CpModel:
    """The model that `CpModel.export_to_file` wrote."""
    try:
        content, proto = read_bytes(path), cp_model_pb2.CpModelProto()
        if binary:
            proto.ParseFromString(content)
        else:
            text_format.Parse(content.decode("utf-8-sig"), proto)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (message.DecodeError, text_format.ParseError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: not a CP-SAT model: {error!s:.200}") from None
    if not proto.variables:
        raise InputError(f"{path}: not a CP-SAT model: it has no variables")
    return model_of(text_format.MessageToString(proto))


def positive(reference: int) -> int:
    """The variable of a literal. The negation of variable i is written ~i."""
    return max(reference, ~reference)


def variables_in(part: Any, proto: Any) -> Iterator[int]:
    """The variables of a constraint of any kind, those of its intervals included."""
    for field, value in part.ListFields():
        if field.name in _REFERENCES:
            yield from map(positive, value)
        elif field.name in _INTERVALS:
            for interval in value:
                yield from variables_in(proto.constraints[interval], proto)
        elif field.message_type:
            for inner in [value] if isinstance(value, message.Message) else value:
                yield from variables_in(inner, proto)


def parameters_of(solver: cp_model.CpSolver) -> dict[str, Any]:
    """The parameters that have been set, even if to their default."""
    parameters = text_format.Parse(str(solver.parameters), sat_parameters_pb2.SatParameters())
    return {field.name: value for field, value in parameters.ListFields()}


def parameter_text(parameters: Any) -> str:
    """Parameters by name as CP-SAT's text format."""
    given = {name: _plain(value) for name, value in parameters.items()}
    try:
        return str(
            text_format.MessageToString(
                json_format.ParseDict(given, sat_parameters_pb2.SatParameters())
            )
        )
    except json_format.ParseError as error:
        raise InputError(f"CP-SAT parameters: {str(error).splitlines()[0]}") from None


def _plain(value: Any) -> Any:
    return getattr(value, "name", value)  # such as cp_model.FIXED_SEARCH
