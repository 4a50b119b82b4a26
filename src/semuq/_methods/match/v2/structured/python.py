"""The normal form of Python code and of Python literals. Nothing is ever run."""

import ast
import re
import textwrap
import threading
import warnings
from collections.abc import Hashable, Iterator
from typing import Any

from semuq._methods.match.v2.structured.options import MAX_CODE_CHARS, Malformed, TooLarge

_SOURCE = "<semuq reply>"
_PARSING = threading.Lock()  # CPython 3.11's parser keeps its depth count in shared state
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEFINITIONS = (*_FUNCTIONS, ast.ClassDef)
_SCOPES = (*_FUNCTIONS, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_IMPORTS = (ast.Import, ast.ImportFrom)
_UNREAD = frozenset(("ctx", "kind", "type_comment", "type_ignores", "returns"))
_LITERAL = re.compile(r"\s*(?:[-\d'\"(\[{]|[bru]['\"]|True|False|None|set\(\))")
_ASKS_FOR_A_SCRIPT = re.compile(r"(?i)\b(?:script|program)\b")

# The parser warns of things like "\d" in a string, which are not the user's to mend.
warnings.filterwarnings("ignore", module=_SOURCE)


def _parse(source: str, mode: str) -> Any:
    try:
        with _PARSING:
            return ast.parse(source, _SOURCE, mode)
    except (RecursionError, MemoryError):
        raise TooLarge("its code is nested too deeply to parse") from None
    except (SyntaxError, ValueError):
        raise Malformed from None


def literal_form(source: str) -> Hashable:
    """Equal for equal values of equal types. What is no literal is compared as it is written."""
    try:
        return _typed(ast.literal_eval(_parse(source.strip(), "eval")))
    except (Malformed, ValueError, TypeError, OverflowError):
        if _LITERAL.match(source) and source.rstrip()[-1] not in ")]}'\"":
            raise Malformed from None
        return source.strip()


def is_literal(source: str) -> bool:
    try:
        fits = len(source) <= MAX_CODE_CHARS and _LITERAL.match(source)
        return bool(fits) and isinstance(literal_form(source), tuple)
    except (Malformed, TooLarge):
        return False


def _typed(value: Any) -> tuple[Any, Any]:
    if isinstance(value, dict):
        return dict, frozenset((_typed(key), _typed(inner)) for key, inner in value.items())
    if isinstance(value, set | list | tuple):
        return type(value), (frozenset if isinstance(value, set) else tuple)(map(_typed, value))
    return type(value), value


def python_form(source: str, question: str | None) -> Hashable:
    """The syntax tree, without comments, type hints, examples of use or freely chosen names."""
    module = _parse(textwrap.dedent(source).strip(), "exec")
    body = module.body
    if not _ASKS_FOR_A_SCRIPT.search(question or ""):
        body = _without_examples(body)
    asked = set(re.findall(r"\w+", question or ""))
    free = [name for name in _bound(body) if question and name not in asked and not name.isupper()]
    names = {name: f"{place}" for place, name in enumerate(dict.fromkeys(free))}
    imports: set[str] = set()
    for statement in body:
        if isinstance(statement, _IMPORTS):
            package = f"{statement.module}." if isinstance(statement, ast.ImportFrom) else ""
            for alias in statement.names if package not in ("typing.", "__future__.") else ():
                imports.add(package + alias.name)
                names[alias.asname or alias.name] = package + alias.name
    rest = [statement for statement in body if not isinstance(statement, _IMPORTS)]
    return frozenset(imports), _form(rest, names, 0)


def _without_examples(body: list[ast.stmt]) -> list[ast.stmt]:
    """Up to the last definition, and what the definitions use of the rest."""
    ends = [place + 1 for place, node in enumerate(body) if isinstance(node, _DEFINITIONS)]
    if not ends:
        return body
    kept = body[: ends[-1]]
    nodes = [node for statement in kept for node in ast.walk(statement)]
    used = {node.id for node in nodes if isinstance(node, ast.Name)}.difference(
        name for node in nodes if isinstance(node, _SCOPES) for name in _locals(node)
    )
    return kept + [node for node in body[ends[-1] :] if used.intersection(_bound([node]))]


def _bound(nodes: list[Any]) -> Iterator[str]:
    """The names that these nodes bind in their own scope, in order."""
    for node in nodes:
        if isinstance(node, (*_DEFINITIONS, ast.ExceptHandler)) and node.name:
            yield node.name
        if isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif not isinstance(node, (*_SCOPES, ast.ClassDef)):
            yield from _bound(list(ast.iter_child_nodes(node)))


def _locals(scope: ast.AST) -> list[str]:
    declared = (node for node in ast.walk(scope) if isinstance(node, ast.Global | ast.Nonlocal))
    outer = {name for node in declared for name in node.names}
    bound = dict.fromkeys(_bound(list(ast.iter_child_nodes(scope))))
    return [name for name in bound if name not in outer]


def _form(node: Any, names: dict[str, str], depth: int) -> Hashable:
    if isinstance(node, list):
        return tuple(_form(item, names, depth) for item in node if not _is_docstring(item))
    if not isinstance(node, ast.AST):
        return repr(node)
    if isinstance(node, ast.Name | ast.arg):
        name = node.id if isinstance(node, ast.Name) else node.arg
        return names.get(name, name)
    if isinstance(node, ast.Global | ast.Nonlocal):
        return tuple(names.get(name, name) for name in node.names)
    if isinstance(node, ast.AnnAssign) and node.value and depth:
        node = ast.Assign([node.target], node.value)
    if isinstance(node, ast.Call):
        node.keywords.sort(key=lambda keyword: keyword.arg or "")
    inner = names
    if isinstance(node, _SCOPES):
        depth += 1
        inner = names | {name: f"{depth}.{place}" for place, name in enumerate(_locals(node))}
    parts = (
        names.get(value, value) if field == "name" else _form(value, inner, depth)
        for field, value in ast.iter_fields(node)
        if field not in _UNREAD
    )
    return type(node).__name__, *parts


def _is_docstring(node: Any) -> bool:
    is_constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_constant and isinstance(node.value.value, str)
