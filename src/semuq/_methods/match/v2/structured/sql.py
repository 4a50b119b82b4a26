"""The normal form of SQL, from sqlglot's syntax tree."""

import logging
import re
from collections.abc import Hashable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from semuq._methods.match.v2.structured.options import Malformed

_DIALECTS = ("", "postgres", "mysql", "tsql", "bigquery")
_STATEMENTS = (exp.Select, exp.Update, exp.Delete)
_LATER_CLAUSES = (exp.Order, exp.Group, exp.Having)
_COMMUTING = (exp.EQ, exp.NEQ, exp.Mul, exp.NullSafeEQ)
_TABLE = re.compile(r"\b(\w++)[\"`]? ?\(((?>(?:[^()]|\([^()]{0,40}\)){1,4000}))\)")
_COLUMN = re.compile(r"(?:\A|,)\W*(\w+)")
_MIRRORED: dict[type, str] = {exp.LT: "GT", exp.LTE: "GTE"}
_ASIDE_FROM_MEANING = frozenset(("alias", "quoted", "big_int", "materialized"))

# sqlglot logs each statement that it can only keep as text. With no handler, that is printed.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())


class _Scope(NamedTuple):
    asked: frozenset[str]  # the question's words: a column alias among them is not a free choice
    described: dict[str, list[str]]  # the columns of each table that the question describes
    tables: dict[str, str]  # what each alias and each CTE's name stands for
    only_table: str | None = None
    columns: dict[str, Any] | None = None  # the expression of each column alias and position
    depth: int = 0
    owners: dict[str, str] | None = None  # the table of each column that needs no table named


def sql_form(source: str, question: str | None) -> Hashable:
    """Without case, layout, freely chosen aliases, or any order that SQL gives no meaning."""
    asked = (question or "").lower()
    described = {table: _COLUMN.findall(columns) for table, columns in _TABLE.findall(asked)}
    scope = _Scope(frozenset(re.findall(r"\b[^\W_]++_\w+", asked)), described, {})
    for dialect in _DIALECTS:
        try:
            parsed = sqlglot.parse(source, dialect)
        except SqlglotError:
            continue
        statements = [s for s in parsed if s and not isinstance(s, exp.Semicolon)]
        if statements and not any(isinstance(s, exp.Condition | exp.Alias) for s in statements):
            for statement in statements:
                _number_inner_aliases(statement)
            return tuple(_form(statements, scope))
    raise Malformed


def _number_inner_aliases(statement: Any) -> None:
    """Rename the columns that a subquery or a CTE makes, wherever the query around it uses them."""
    inner = [a for a in statement.find_all(exp.Alias) if a.find_ancestor(exp.CTE, exp.Subquery)]
    columns = list(statement.find_all(exp.Column)) if inner else []
    for number, alias in enumerate(inner):
        for column in columns:
            is_input = column.parent_select is alias.parent and not isinstance(
                column.find_ancestor(exp.Order, exp.Group, exp.Having, exp.Select), _LATER_CLAUSES
            )
            if column.name.lower() == alias.alias.lower() and not is_input:
                column.set("this", exp.to_identifier(f"made {number}"))
        alias.set("alias", exp.to_identifier(f"made {number}"))


def _form(node: Any, scope: _Scope) -> Any:
    """Nested tuples of text."""
    if isinstance(node, list):
        return tuple(_form(item, scope) for item in node)
    if not isinstance(node, exp.Expression):
        return " ".join(str(node).lower().split())
    if ctes := node.args.get("with_"):
        named = {
            cte.alias.lower(): f"cte {scope.depth}.{i}" for i, cte in enumerate(ctes.expressions)
        }
        scope = scope._replace(tables=scope.tables | named)
    if isinstance(node, _STATEMENTS):
        return _statement(node, scope)
    return _name(node, scope) or _condition(node, scope) or _parts(node, scope)


def _parts(node: Any, scope: _Scope, *left_out: str) -> tuple[Any, ...]:
    kept = sorted(key for key, value in node.args.items() if value)
    kept = [key for key in kept if key not in _ASIDE_FROM_MEANING and key not in left_out]
    return type(node).__name__, *((key, _form(node.args[key], scope)) for key in kept)


def _unordered(forms: Any) -> tuple[Any, ...]:
    return tuple(sorted(forms, key=repr))


def _name(node: Any, scope: _Scope) -> Any:
    match node:
        case exp.Literal() if node.is_string:
            return "text", node.this
        case exp.Literal():  # 5 and 5.0 divide differently
            return "number", str(Decimal(node.this).normalize()), node.this.isdecimal()
        case exp.Alias() if node.alias.lower() in scope.asked:
            return node.alias.lower(), _form(node.this, scope)
        case exp.Alias() | exp.Paren():
            return _form(node.this, scope)
        case exp.Column():
            name, table = node.name.lower(), node.table.lower()
            if not table and scope.columns and name in scope.columns:
                return _form(scope.columns[name], scope._replace(columns=None))
            table = scope.tables.get(table, table) or (scope.owners or {}).get(name, "")
            return "column", "" if table == scope.only_table else table, name
        case exp.Table() if scope.tables.get(node.name.lower(), "").startswith("cte "):
            return scope.tables[node.name.lower()]
    return None


def _condition(node: Any, scope: _Scope) -> Any:
    match node:
        case exp.And() | exp.Between() | exp.Or():
            connector = exp.Or if isinstance(node, exp.Or) else exp.And
            return connector.__name__, _unordered(_operands(node, connector, scope))
        case exp.Not() if isinstance(inner := node.this.unnest(), exp.EQ):
            return "NEQ", _unordered(_form([inner.this, inner.expression], scope))
        case exp.GT() | exp.GTE():
            return type(node).__name__, _form([node.this, node.expression], scope)
        case exp.LT() | exp.LTE():
            return _MIRRORED[type(node)], _form([node.expression, node.this], scope)
        case exp.In() if node.expressions:
            return "In", _form(node.this, scope), _unordered(_form(node.expressions, scope))
        case exp.Count() if isinstance(node.this, exp.Literal | exp.Star):
            return ("count of rows",)
        case exp.Insert() if node.this.expressions and isinstance(node.expression, exp.Values):
            names = _form(node.this.expressions, scope)
            rows = (_form(row.expressions, scope) for row in node.expression.expressions)
            named = tuple((len(row), *_unordered(zip(names, row, strict=False))) for row in rows)
            return _form(node.this.this, scope), named, _parts(node, scope, "this", "expression")
        case exp.Join() if node.side:
            return _parts(node, scope, "kind")
    adds_numbers = isinstance(node, exp.Add) and "'" not in node.sql()  # "+" may join texts
    if adds_numbers or isinstance(node, _COMMUTING):
        return type(node).__name__, _unordered(_form([node.this, node.expression], scope))
    return None


def _operands(node: Any, connector: type, scope: _Scope) -> Iterator[Any]:
    waiting = [node]
    while waiting:
        part = waiting.pop()
        if isinstance(part, exp.Paren | exp.Where):
            waiting.append(part.this)
        elif isinstance(part, exp.Between) and connector is exp.And:
            value, low, high = _form([part.this, part.args["low"], part.args["high"]], scope)
            yield from (("GTE", (value, low)), ("GTE", (high, value)))
        elif isinstance(part, connector):
            waiting += part.args["this"], part.args["expression"]  # type: ignore[attr-defined]
        elif part is not None:
            yield _form(part, scope)


def _statement(node: Any, outer: _Scope) -> tuple[Any, ...]:
    joins = node.args.get("joins") or []
    clause = next((part for part in node.args.values() if isinstance(part, exp.From)), None)
    sources = [s for s in (node.this, clause and clause.this, *(j.this for j in joins)) if s]
    scope = _with_sources(outer, sources)
    # Inner joins are a set of tables and conditions, however they are written.
    inner = all(
        join.kind in ("", "INNER", "CROSS")
        and not (join.side or join.method or join.args.get("using"))
        for join in joins
    )
    conditions = [node.args.get("where"), *(join.args.get("on") for join in joins if inner)]
    selected = node.expressions if isinstance(node, exp.Select) else []
    columns = {column.alias.lower(): column.this for column in selected if column.alias}
    later = scope._replace(columns=columns)
    assigned = ([part.this, part.expression] for part in node.expressions)
    return (
        _parts(node, scope, "expressions", "joins", "where", "group", "having", "order", "from_"),
        _form(selected, scope) or _unordered(_form(list(assigned), scope)),
        tuple(columns) if isinstance(node.parent, exp.Create) else (),
        _unordered(_form(sources, scope)) if inner else _form([sources, joins], scope),
        _unordered(part for c in conditions for part in _operands(c, exp.And, scope)),
        _grouping(node.args.get("group"), selected, later),
        _form(node.args.get("having"), later),
        _ordering(node.args.get("order"), selected, later),
    )


def _with_sources(outer: _Scope, sources: list[Any]) -> _Scope:
    tables, depth = dict(outer.tables), outer.depth + 1
    seen: list[str] = []
    owners: dict[str, str] = {}
    for source in sources:
        name = source.name.lower() if isinstance(source, exp.Table) else ""
        name = cte if (cte := outer.tables.get(name, "")).startswith("cte ") else name
        label = (
            name
            if name.startswith("cte ") and name not in seen
            else f"{depth} {name} {seen.count(name)}"
        )
        tables[source.alias_or_name.lower()] = label
        seen.append(name)
        owners |= {c: "" if c in owners else label for c in outer.described.get(name, ())}
    only = label if len(sources) == 1 else None
    return outer._replace(tables=tables, only_table=only, columns=None, depth=depth, owners=owners)


def _by_position(node: Any, selected: list[Any], scope: _Scope) -> Any:
    if isinstance(node, exp.Literal) and node.is_int and 0 < int(node.this) <= len(selected):
        return _form(selected[int(node.this) - 1].unalias(), scope._replace(columns=None))
    return _form(node, scope)


def _grouping(group: Any, selected: list[Any], scope: _Scope) -> Any:
    keys = (_by_position(key, selected, scope) for key in group.expressions) if group else ()
    return group and (_unordered(keys), _parts(group, scope, "expressions"))


def _ordering(order: Any, selected: list[Any], scope: _Scope) -> Any:
    keys = order.expressions if order else ()
    return tuple((_by_position(k.this, selected, scope), _parts(k, scope, "this")) for k in keys)
