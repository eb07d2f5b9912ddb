"""The public names are importable, typed and described, in their docstrings and on the API page."""

import inspect
from pathlib import Path

import pytest

import acebridge
from acebridge.cli import ace

PAGE = (Path(__file__).parent.parent / "docs" / "api.md").read_text("utf-8")


@pytest.mark.parametrize("name", acebridge.__all__)
def test_a_public_name_is_on_the_page(name):
    assert getattr(acebridge, name).__name__ == name
    assert f"`{name}" in PAGE


@pytest.mark.parametrize("name", ["solve", "learn", "compare", "export", "Builder"])
def test_each_parameter_is_typed_and_described(name):
    function = getattr(acebridge, name)
    for parameter in inspect.signature(function).parameters.values():
        assert parameter.kind != parameter.VAR_KEYWORD
        assert parameter.annotation not in (parameter.empty, object)
        assert f" {parameter.name}: " in function.__doc__


def test_every_command_that_involves_a_solver_takes_solver():
    flags = {name: [o for p in each.params for o in p.opts] for name, each in ace.commands.items()}
    assert {name for name in flags if "--solver" not in flags[name]} == {"advisors", "generate"}
