"""CP-SAT's model as a protobuf message, which unlike its native wrapper is safe to read."""

import os
import tempfile
from pathlib import Path
from typing import Any

from google.protobuf import message, text_format
from ortools.sat import cp_model_pb2
from ortools.sat.python import cp_model

from acebridge_problems import InputError

MARK = "acebridge:"
"""The names of the variables that we add to a model begin with this."""


def message_of(model: cp_model.CpModel) -> Any:
    # A file is the only way to the binary form, and far quicker than the text form.
    descriptor, name = tempfile.mkstemp(suffix=".pb")
    os.close(descriptor)
    try:
        if not model.export_to_file(name):
            raise OSError(f"CP-SAT cannot write the temporary file {name}")
        return cp_model_pb2.CpModelProto.FromString(Path(name).read_bytes())
    finally:
        os.remove(name)


def checked_message(model: cp_model.CpModel) -> Any:
    if fault := model.validate():
        raise InputError(f"CP-SAT calls the model invalid: {' '.join(fault.split()):.300}")
    return message_of(model)


def model_of(proto: Any) -> cp_model.CpModel:
    model = cp_model.CpModel()
    model.proto.parse_text_format(str(proto))
    return model


def parse_model(content: bytes, binary: bool) -> cp_model.CpModel:
    """The model that `CpModel.export_to_file` wrote."""
    proto = cp_model_pb2.CpModelProto()
    try:
        if binary:
            proto.ParseFromString(content)
        else:
            text_format.Parse(content.decode("utf-8-sig"), proto)
    except (message.DecodeError, text_format.ParseError, UnicodeDecodeError) as error:
        raise InputError(f"not a CP-SAT model: {error!s:.200}") from None
    if not proto.variables:
        raise InputError("not a CP-SAT model: it has no variables")
    return model_of(proto)


def positive(reference: int) -> int:
    """The variable of a literal. The negation of variable i is written ~i."""
    return max(reference, ~reference)
