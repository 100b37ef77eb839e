"""Rewrites the constructs that both Pythons accept, but understand differently."""

from __future__ import annotations

import ast
from typing import Any

from tf1compat._python2 import operations, syntax

# The builtin through which translated code reaches `operations`.
OPERATIONS = "__python2__"

_PY_FUNCS = ("py_func", "numpy_function")
_RENAMED_SPECIAL_METHODS = {"next": "__next__", "__nonzero__": "__bool__"}


def rewrite(tree: ast.Module) -> ast.Module:
    """Gives the tree Python 2's meaning. Every new node takes the line of the one it replaces."""
    rewriter = _Rewriter(true_division="division" in syntax.future_features(tree))
    return ast.fix_missing_locations(rewriter.visit(tree))


class _Rewriter(ast.NodeTransformer):
    def __init__(self, true_division: bool) -> None:
        self._true_division = true_division

    def visit(self, node: ast.AST) -> Any:
        """Rewrites the children first, and then the node with the method for its type."""
        self.generic_visit(node)
        rewrite = getattr(self, f"_rewrite_{type(node).__name__}", None)
        return rewrite(node) if rewrite else node

    def _rewrite_BinOp(self, node: ast.BinOp) -> ast.expr:
        if self._true_division or not isinstance(node.op, ast.Div):
            return node
        return _call("divide", node.left, node.right, at=node)

    def _rewrite_AugAssign(self, node: ast.AugAssign) -> ast.stmt | list[ast.stmt]:
        if self._true_division or not isinstance(node.op, ast.Div):
            return node

        # `f().x /= 2` and `f()[g()] /= 2` call f and g once, so their results get names.
        target = node.target
        fields = [field for field in ("value", "slice") if hasattr(target, field)]
        parts = {f"__python2_{field}__": field for field in fields}
        statements: list[ast.stmt] = []
        for name, field in parts.items():
            statements.append(_assign(name, getattr(target, field)))
            setattr(target, field, ast.Name(name, ast.Load()))
        dividend = type(target)(**{**dict(ast.iter_fields(target)), "ctx": ast.Load()})
        quotient = _call("divide_in_place", dividend, node.value, at=node)
        statements.append(ast.Assign([target], quotient))
        statements.extend(ast.Delete([ast.Name(name, ast.Del())]) for name in parts)
        return [ast.copy_location(statement, node) for statement in statements]

    def _rewrite_Attribute(self, node: ast.Attribute) -> ast.expr:
        if node.attr in operations.OLD_ATTRIBUTES and isinstance(node.ctx, ast.Load):
            return _call("attribute", node.value, ast.Constant(node.attr), at=node)
        if node.attr in _PY_FUNCS and isinstance(node.ctx, ast.Load):
            return _call("passing_text", node, at=node)
        return node

    def _rewrite_Call(self, node: ast.Call) -> ast.expr:
        if isinstance(node.func, ast.Attribute) and node.func.attr in ("items", "keys", "values"):
            return _call("list_if_view", node, at=node)
        if getattr(node.func, "id", "") == "unicode" and (len(node.args) > 1 or node.keywords):
            node.func = _call("decoding", node.func, at=node)
        return node

    def _rewrite_Name(self, node: ast.Name) -> ast.expr:
        if node.id in _PY_FUNCS and isinstance(node.ctx, ast.Load):
            return _call("passing_text", node, at=node)
        return node

    def _rewrite_ClassDef(self, node: ast.ClassDef) -> ast.ClassDef:
        methods = {child.name for child in node.body if isinstance(child, ast.FunctionDef)}
        assigned = {
            target.id: child.value
            for child in node.body
            if isinstance(child, ast.Assign)
            for target in child.targets
            if isinstance(target, ast.Name)
        }
        defined = methods | assigned.keys()

        if "__metaclass__" in assigned:
            node.keywords.append(ast.keyword("metaclass", assigned["__metaclass__"]))
        for old, new in _RENAMED_SPECIAL_METHODS.items():
            if old in methods and new not in defined:
                node.body.append(_assign(new, ast.Name(old, ast.Load())))
        if "__eq__" in methods and "__hash__" not in defined:
            node.decorator_list.append(_operation("keep_inherited_hash"))
        return node

    def _rewrite_FunctionDef(self, node: ast.FunctionDef) -> ast.FunctionDef:
        # AutoGraph recompiles a function from its file, which would undo the rewrites.
        if _is_rewritten(node):
            node.decorator_list.append(_operation("keep_from_autograph"))
        return node

    def _rewrite_Lambda(self, node: ast.Lambda) -> ast.expr:
        return _call("keep_from_autograph", node, at=node) if _is_rewritten(node) else node


def _is_rewritten(tree: ast.AST) -> bool:
    return any(isinstance(node, ast.Name) and node.id == OPERATIONS for node in ast.walk(tree))


def _assign(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value)


def _operation(name: str) -> ast.expr:
    return ast.Attribute(ast.Name(OPERATIONS, ast.Load()), name, ast.Load())


def _call(operation: str, *arguments: ast.expr, at: ast.AST) -> ast.expr:
    return ast.copy_location(ast.Call(_operation(operation), list(arguments), []), at)
