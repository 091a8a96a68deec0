"""Cuts a failing program down to a few lines that fail in the same way."""

import ast
import time
from dataclasses import replace

from tests.differential.program import words_in


def blocks_in(tree):
    for node in ast.walk(tree):
        for block in (getattr(node, "body", None), getattr(node, "orelse", None)):
            if isinstance(block, list) and block:
                yield block


def without_dead_code(source):
    """Drops the functions and variables that nothing reads."""
    while True:
        tree = ast.parse(source)
        read = {"kernel"} | {
            node.id
            for node in ast.walk(tree)
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
        }

        def is_dead(statement, read=read):
            match statement:
                case ast.FunctionDef(name=name) | ast.AugAssign(target=ast.Name(id=name)):
                    return name not in read
                case ast.Assign(targets=[target]):
                    return read.isdisjoint(words_in(ast.unparse(target)))
                case ast.Expr(value=value):
                    return not isinstance(value, ast.Call)
            return isinstance(statement, ast.Pass)

        for block in list(blocks_in(tree)):
            block[:] = [statement for statement in block if not is_dead(statement)] or [ast.Pass()]
        before, source = source, ast.unparse(tree)
        if source == before:
            return source


def without_a_statement(tree):
    """Changes the tree in each way in turn, and changes it back."""
    for block in list(blocks_in(tree))[1:]:
        whole = list(block)
        for index, statement in reversed(list(enumerate(whole))):
            stand_ins = [getattr(statement, part, None) for part in ("body", "orelse")]
            for stand_in in [[ast.Pass()], *filter(None, stand_ins)]:
                block[index : index + 1] = stand_in
                yield
                block[:] = whole


def without_a_copy(tree):
    """After `y = x`, reads x for y."""
    nodes = list(ast.walk(tree))
    for node in nodes:
        match node:
            case ast.Assign(targets=[ast.Name(id=copy)], value=ast.Name(id=original)):
                uses = [each for each in nodes if isinstance(each, ast.Name) and each.id == copy]
                reads = [use for use in uses if isinstance(use.ctx, ast.Load)]
                for read in reads:
                    read.id = original
                yield
                for read in reads:
                    read.id = copy


def parts_of(expression):
    match expression:
        case ast.BinOp(left=left, right=right):
            return [left, right]
        case ast.UnaryOp(operand=ast.Name() as operand):
            return [operand]
        case ast.Call(func=ast.Attribute(value=value, attr="to")):
            return [value]
        case ast.Call(args=arguments, keywords=keywords):
            unmasked = [each for each in keywords if each.arg not in ("mask", "other")]
            simpler = [ast.Call(expression.func, arguments, unmasked)] * (unmasked != keywords)
            return simpler + [each for each in arguments if isinstance(each, ast.Name | ast.BinOp)]
    return []


def with_a_simpler_expression(tree):
    for parent in list(ast.walk(tree)):
        places = [(vars(parent), field) for field, _ in ast.iter_fields(parent)]
        if isinstance(parent, ast.Call):
            places += [(parent.args, index) for index in range(len(parent.args))]
        for holder, key in places:
            whole = holder[key]
            for part in parts_of(whole):
                holder[key] = part
                yield
            holder[key] = whole


def shrink(program, still_fails, seconds):
    deadline = time.monotonic() + seconds
    tried = set()

    def pass_over(changes):
        """Keeps each change that still fails, and goes on from the same place."""
        nonlocal program
        place = 0
        while True:
            tree = ast.parse(program.functions)
            for index, _ in enumerate(changes(tree)):
                if index < place:
                    continue
                if time.monotonic() > deadline:
                    return
                source = without_dead_code(ast.unparse(tree))
                if source not in tried and len(source) < len(program.functions):
                    tried.add(source)
                    if still_fails(replace(program, functions=source)):
                        program, place = replace(program, functions=source), index
                        break
            else:
                return

    while True:
        before = program
        for changes in (without_a_statement, with_a_simpler_expression, without_a_copy):
            pass_over(changes)
        if program == before:
            return program
