"""One Python file from a piece of source and all the definitions of ours that it reaches."""

import ast
import builtins
import copy
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from acebridge_exporters.standalone.syntax import global_names, is_ours, renamed

_ENTRY = "entry"


class Name(NamedTuple):
    """A definition in a module, or with an empty `name` the module itself."""

    module: str
    name: str


@dataclass
class _Module:
    lines: list[str]
    tree: ast.Module
    imports: dict[str, Name] = field(default_factory=dict)
    definitions: dict[str, ast.stmt] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for node in self.tree.body:
            if isinstance(node, ast.FunctionDef):
                self._hoist_imports(node)
            match node:
                case ast.Import():
                    self.imports |= {a.asname or a.name: Name(a.name, "") for a in node.names}
                case ast.ImportFrom(module=str(module)):
                    self.imports |= {a.asname or a.name: Name(module, a.name) for a in node.names}
                case ast.FunctionDef() | ast.ClassDef():
                    self.definitions[node.name] = node
                case ast.Assign() | ast.AnnAssign():
                    stored = (n for n in global_names(node) if isinstance(n.ctx, ast.Store))
                    self.definitions |= {each.id: node for each in stored}
                case ast.AugAssign():
                    raise NotImplementedError(f"a bundle would lose {ast.unparse(node)}")

    def _hoist_imports(self, function: ast.FunctionDef) -> None:
        """A function may put off importing a part of ours, but a bundle holds that part."""
        for node in list(function.body):
            if isinstance(node, ast.ImportFrom) and node.module and is_ours(node.module):
                self.tree.body.append(node)
                function.body.remove(node)
                self.lines[node.lineno - 1] = f"    # {node.module} is in this file."

    def text(self, node: ast.stmt) -> str:
        start = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
        return "\n".join(self.lines[start - 1 : node.end_lineno])


class Bundle:
    """`simplify` rewrites each statement first. `replace` may put one definition for another."""

    def __init__(
        self,
        source: str,
        simplify: Callable[[ast.stmt], ast.stmt] = lambda node: node,
        replace: Callable[[Name], Name] = lambda name: name,
    ) -> None:
        self._simplify, self._replace = simplify, replace
        self._modules = {_ENTRY: _Module(source.split("\n"), ast.parse(source))}
        self._kept: dict[str, dict[ast.stmt, ast.stmt]] = defaultdict(dict)
        self._meanings: dict[ast.expr, Name] = {}
        self._needs: dict[str, dict[str, None]] = defaultdict(dict)
        self._spellings: dict[Name, str] = {}
        self.add_module(_ENTRY)

    def add_module(self, module: str) -> None:
        """All of it, for a module whose statements have effects."""
        for node in self._module(module).tree.body:
            if not isinstance(node, ast.Import | ast.ImportFrom) and not _is_text(node):
                self._keep(module, node)

    def add(self, name: Name) -> None:
        if is_ours(name.module) or name.module == _ENTRY:
            own = self._module(name.module)
            calls = (node for node in own.tree.body if _is_call(node))  # made for their effects
            for node in (own.definitions[name.name], *calls):
                self._keep(name.module, node)

    def _module(self, name: str) -> _Module:
        if name not in self._modules:
            spec = find_spec(name)
            assert spec and spec.origin
            source = Path(spec.origin).read_text(encoding="utf-8")
            self._modules[name] = _Module(source.split("\n"), ast.parse(source))
        return self._modules[name]

    def _resolve(self, name: Name) -> Name:
        name = self._replace(name)
        if not name.name or not (is_ours(name.module) or name.module == _ENTRY):
            return name
        module = self._module(name.module)
        if name.name in module.definitions:
            return name
        if module.imports.get(name.name, name) == name:
            return Name(f"{name.module}.{name.name}", "")
        return self._resolve(module.imports[name.name])

    def _keep(self, module: str, original: ast.stmt) -> None:
        if original in self._kept[module]:
            return
        node = self._kept[module][original] = self._simplify(copy.deepcopy(original))
        for use, name, spelling in self._uses(module, node):
            self._meanings[use] = name
            # A name that was reached through its module could be taken by a local variable.
            if not isinstance(use, ast.Name) or name not in self._spellings:
                self._spellings[name] = spelling
            self._needs[module][name.module] = None
            self.add(name)

    def _uses(self, module: str, node: ast.stmt) -> Iterator[tuple[ast.expr, Name, str]]:
        own = self._module(module)
        dotted = {each.value: each for each in ast.walk(node) if isinstance(each, ast.Attribute)}
        for use in global_names(node):
            if use.id in own.definitions or use.id in own.imports:
                name = self._resolve(Name(module, use.id))
                if name.name or not is_ours(name.module):
                    yield use, name, use.id
                else:
                    member = dotted[use].attr
                    spelling = f"{use.id.upper() if member.isupper() else use.id}_{member}"
                    yield dotted[use], self._resolve(Name(name.module, member)), spelling

    def source(self) -> str:
        """The imports, the entry, and then a section for each module."""
        order = [module for module in self._in_order(self._kept, set()) if self._kept.get(module)]
        order.sort(key=lambda module: module != _ENTRY)
        names = self._flat_names(order)
        imports = _imports({name: flat for name, flat in names.items() if name.module not in order})
        sections = [self._section(module, names) for module in order]
        return "\n\n\n".join(["\n".join(imports), *sections]) + "\n"

    def _in_order(self, modules: Iterable[str], seen: set[str]) -> Iterator[str]:
        for module in list(modules):
            if module in self._modules and module not in seen:
                seen.add(module)
                # A package may import a module only for its effects, as the metrics' does.
                parts = (f"{module}.{name}" for name in self._modules[module].imports)
                yield from self._in_order([*self._needs[module], *parts], seen)
                yield module

    def _flat_names(self, order: list[str]) -> dict[Name, str]:
        defined = [
            Name(module, name)
            for module in order
            for name, node in self._modules[module].definitions.items()
            if node in self._kept[module]
        ]
        names, taken = {}, set(dir(builtins))
        for name in dict.fromkeys([*defined, *self._spellings]):
            flat = self._spellings.get(name, name.name)
            parts = name.module.split(".")
            while flat in taken:
                flat = f"{parts.pop() if parts else 'other'}_{flat.lstrip('_')}"
            names[name] = flat
            taken.add(flat)
        return names

    def _section(self, module: str, names: dict[Name, str]) -> str:
        own, text, last_was_long = self._modules[module], "", True
        if module != _ENTRY:
            about = ast.get_docstring(own.tree) or module
            text = "\n".join(f"# {line}".rstrip() for line in ["-" * 98, *about.splitlines()])
        for original, following in zip(own.tree.body, [*own.tree.body[1:], None], strict=True):
            if node := self._kept[module].get(original):
                node = renamed(node, lambda use: names.get(self._meanings.get(use)))  # type: ignore[arg-type]
                if long := isinstance(node, ast.FunctionDef | ast.ClassDef):
                    node.name = names[Name(module, node.name)]
                # Only the original text has the comments.
                same = ast.dump(node) == ast.dump(original)
                text += "\n" * (3 if long or last_was_long else 1) * bool(text)
                text += own.text(original) if same else ast.unparse(node)
                text += f"\n{own.text(following)}" if following and _is_text(following) else ""
                last_was_long = long
        return text


def _is_call(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)


def _is_text(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _imports(names: dict[Name, str]) -> list[str]:
    lines, members = [], defaultdict(list)
    for (module, name), flat in sorted(names.items()):
        alias = "" if flat == (name or module) else f" as {flat}"
        if name:
            members[module].append(name + alias)
        else:
            lines.append(f"import {module}{alias}")
    return lines + [f"from {module} import {', '.join(own)}" for module, own in members.items()]
