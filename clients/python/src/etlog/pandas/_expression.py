"""The rule for `eval`, and so for `query`."""

import ast
import re
from typing import Any

import pandas as pd

from etlog.pandas import _constants
from etlog.pandas._call import Call
from etlog.pandas._trail import NOTHING, Inputs, NotUnderstood, Trail, union

_TOKEN = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|`([^`]*)`|@""")
_VARIABLE, _QUOTED = "_job_", "_column_"
_IN_ROW = {"str", "dt", "isna", "isnull", "notna", "notnull", "abs", "round", "astype", "between", "isin", "fillna"}


def evaluate(call: Call) -> Trail:
    if any(call.kwargs.get(name) not in (None, ()) for name in ("local_dict", "global_dict", "resolvers")):
        raise NotUnderstood
    expression = _Expression(call)
    for statement in expression.statements:
        if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name):
            expression.assigned[expression.label(statement.targets[0])] = expression.inputs(statement.value)
        elif isinstance(statement, ast.Expr) and isinstance(call.result, pd.Series):
            return call.trail.with_columns([expression.inputs(statement.value)])
        else:
            raise NotUnderstood
    return call.trail.with_columns(expression.column(label) for label in call.result.columns)


class _Expression:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._quoted: list[str] = []
        self.assigned: dict[Any, Inputs] = {}
        text = _TOKEN.sub(self._as_python, call.arg("expr"))
        self.statements = [statement for line in text.splitlines() for statement in ast.parse(line.strip()).body]

    def _as_python(self, token: re.Match[str]) -> str:
        if token[2] is None:
            return token[1] or _VARIABLE
        self._quoted.append(token[2])
        return f" {_QUOTED}{len(self._quoted) - 1} "

    def label(self, name: ast.Name) -> str:
        return self._quoted[int(name.id.removeprefix(_QUOTED))] if name.id.startswith(_QUOTED) else name.id

    def column(self, label: Any) -> Inputs:
        if label in self.assigned:
            return self.assigned[label]
        if label == "index" and label not in self._call.columns:
            return union(self._call.trail.index)
        return self._call.named([label])

    def inputs(self, node: ast.AST, in_row: bool = True) -> Inputs:
        """`in_row` is false where a series is searched as a whole."""
        match node:
            case ast.Name(id=name) if name.startswith(_VARIABLE):
                value = _variable(name.removeprefix(_VARIABLE))
                return self._call.inputs(value, self._call.index) if in_row else self._call.unaligned(value)
            case ast.Name(id="inf"):
                return NOTHING
            case ast.Name() if in_row:
                return self.column(self.label(node))
            case ast.Compare(left=left, ops=operators, comparators=others):
                searches = [isinstance(operator, ast.In | ast.NotIn) for operator in operators]
                rest = (self.inputs(other, in_row and not s) for other, s in zip(others, searches, strict=True))
                return self.inputs(left, in_row) | union(rest)
            case ast.Call(func=function, args=args, keywords=keywords):
                is_search = isinstance(function, ast.Attribute) and function.attr == "isin"
                is_mathematics = isinstance(function, ast.Name) and not function.id.startswith(_VARIABLE)
                own = NOTHING if is_mathematics else self.inputs(function, in_row=isinstance(function, ast.Attribute))
                if isinstance(function, ast.Name) and not is_mathematics:
                    raise NotUnderstood
                return own | union(self.inputs(arg, in_row and not is_search) for arg in [*args, *keywords])
            case ast.Attribute(value=ast.Name(id=name) as owner) if name.startswith(_VARIABLE):
                return self.inputs(owner, in_row=False)
            case ast.Attribute(value=owner, attr=name):
                if name not in _IN_ROW and not (isinstance(owner, ast.Attribute) and owner.attr in ("str", "dt")):
                    raise NotUnderstood
                return self.inputs(owner, in_row)
            case ast.Name() | ast.Subscript():
                raise NotUnderstood
        return union(self.inputs(child, in_row) for child in ast.iter_child_nodes(node))


def _variable(name: str) -> Any:
    frame = next(_constants.job_frames())
    return frame.f_locals[name] if name in frame.f_locals else frame.f_globals[name]
