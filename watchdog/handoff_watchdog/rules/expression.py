"""A CEL expression, compiled for JSON data.

The library checks the syntax and evaluates the logic, the comparisons and CEL's own functions. It
calls back for each operand: a field, a sum, a loop. Left to itself it would copy the whole history
for each rule, refuse `49.9 * 2`, and be unable to say which values it had read.
"""

import re
from collections.abc import Callable, Collection
from difflib import get_close_matches
from typing import Any

from handoff_watchdog.rules.cel_runtime import NATIVE_FUNCTIONS, compile_cel, functions
from handoff_watchdog.rules.cel_tokens import CLOSERS, Token, split_at, tokens_of
from handoff_watchdog.rules.operands import (
    LOOPS,
    Evaluation,
    Operand,
    all_of,
    applied,
    equal,
    field,
    from_library,
    has_field,
    indexed,
    looped,
    noted,
    of_tool,
)

_MOST_CHARACTERS = 10_000
_LOGIC = {"?", ":", ",", "||", "&&", "==", "!=", "<", "<=", ">", ">=", "in"}
_SIGNS = {"+", "-", "*", "/", "%", "!"}
_CONSTANTS = {"true", "false", "null", "int", "uint", "double", "bool", "string", "bytes"}
_CONSTANTS |= {"list", "map", "type", "null_type"}


class Expression:
    """Raises `ValueError`, with the cause, for a syntax error or a name that is not known."""

    def __init__(self, source: str, names: Collection[str]) -> None:
        if len(source) > _MOST_CHARACTERS:
            raise ValueError(f"it is longer than {_MOST_CHARACTERS:,} characters")
        try:
            compile_cel(source)
        except ValueError as error:
            place = re.search(r"<input>:(\d+):(\d+): (.*?)(?: expecting .*)?$", str(error), re.M)
            cause = "line {}, column {}: {}".format(*place.groups()) if place else error
            raise ValueError(f"it is not valid CEL ({cause})") from None
        self._source, self._known = source, names
        self.names: set[str] = set()
        """The names that it uses."""
        self._operand = self._compile(tokens_of(source), frozenset())

    def evaluate(self, lookup: Callable[[str], Any], seen: dict[str, Any]) -> Any:
        """Its value. `seen` gets the values that it read, by how the expression spells them."""
        return self._operand(Evaluation(lookup, seen))

    def _compile(self, tokens: list[Token], bound: frozenset[str]) -> Operand:
        """`bound` are the variables of the loops around these tokens."""
        # A loop over the history tests each call with these two, and the library takes too long.
        signs = [token.text for token in tokens if token.text in _LOGIC]
        if "&&" in signs and not {"||", "?"}.intersection(signs):
            parts = [self._compile(part, bound) for part in split_at(tokens, {"&&"})[::2]]
            return all_of(parts, self._spelling(tokens))
        if signs == ["=="]:
            return equal(*(self._compile(side, bound) for side in split_at(tokens, {"=="})[::2]))
        operands: list[Operand] = []
        text = self._for_library(tokens, bound, operands)
        is_bare = text == "_(0)[0]"
        return operands[0] if is_bare else from_library(text, operands, self._spelling(tokens))

    def _for_library(
        self, tokens: list[Token], bound: frozenset[str], operands: list[Operand]
    ) -> str:
        """The same expression, with a call back in place of each operand."""
        if len(stretches := split_at(tokens, _LOGIC)) != 1:
            return " ".join(self._for_library(part, bound, operands) for part in stretches)
        if operand := self._operand_of(tokens, bound):
            is_in_a_loop = not bound.isdisjoint(re.findall(r"\w+", self._spelling(tokens)))
            operands.append(operand if is_in_a_loop else noted(operand, self._spelling(tokens)))
            return f"_({len(operands) - 1})[0]"
        *front, last = tokens
        if front and front[0].text in _SIGNS:
            return front[0].text + self._for_library(tokens[1:], bound, operands)
        if last.text not in CLOSERS:
            return last.text
        callee = "".join(token.text for token in front[-2:])
        receiver = self._for_library(front[:-2], bound, operands)
        inside = self._for_library(last.inside, bound, operands)
        return f"{receiver}{callee}{last.text}{inside}{CLOSERS[last.text]}"

    def _operand_of(self, tokens: list[Token], bound: frozenset[str]) -> Operand | None:
        """None for what the library does itself."""
        *front, last = tokens
        spelling = self._spelling(tokens)
        for signs in (("+", "-"), ("*", "/", "%")):
            for place in range(len(tokens) - 1, 0, -1):
                if tokens[place].text in signs and tokens[place - 1].text not in _SIGNS:
                    sides = [self._compile(s, bound) for s in (tokens[:place], tokens[place + 1 :])]
                    return applied(functions()[tokens[place].text], sides, spelling)
        if not front:
            is_name = last.text.isidentifier() and last.text not in _CONSTANTS | _LOGIC
            return self._variable(last.text, bound) if is_name or last.text in bound else None
        if front[0].text in _SIGNS:
            return None
        if last.text == "(":
            return self._call(front, last.inside, bound, spelling)
        if last.text == "[":
            whole, key = self._quietly(front, bound), self._compile(last.inside, bound)
            return indexed(whole, key, self._spelling(front))
        if last.text == "{" or len(front) < 2:
            raise ValueError(f"{spelling} is not supported")
        return field(self._quietly(front[:-1], bound), last.text, self._spelling(front[:-1]))

    def _quietly(self, tokens: list[Token], bound: frozenset[str]) -> Operand:
        """A value that is only a step to another, and so is not worth telling."""
        return self._operand_of(tokens, bound) or self._compile(tokens, bound)

    def _variable(self, name: str, bound: frozenset[str]) -> Operand:
        if name in bound:
            return lambda evaluation: evaluation.variables[name]
        if name not in self._known:
            raise ValueError(_unknown("name", name, self._known))
        self.names.add(name)
        return lambda evaluation: evaluation.lookup(name)

    def _call(
        self, front: list[Token], inside: list[Token], bound: frozenset[str], spelling: str
    ) -> Operand | None:
        name, receiver = front[-1].text, front[:-2]
        arguments = split_at(inside, {","})[::2]
        if (dotted := f"{self._spelling(receiver)}.{name}") in functions():
            name, receiver = dotted, []
        if name == "has" and not receiver and len(arguments) == 1:
            return has_field(self._quietly(inside[:-2], bound), inside[-1].text)
        if name in LOOPS and receiver and len(arguments) in (2, 2 + (name == "map")):
            return self._loop(name, receiver, arguments, bound, spelling)
        if name in NATIVE_FUNCTIONS:
            return None
        if name not in functions():
            raise ValueError(_unknown("function", name, [*functions(), *NATIVE_FUNCTIONS]))
        given = [receiver, *arguments] if receiver else arguments
        is_total = name in ("size", "sum") and len(split_at(given[0], _LOGIC) if given else ()) == 1
        parts = [(self._quietly if is_total else self._compile)(part, bound) for part in given]
        return applied(functions()[name], parts, spelling)

    def _loop(
        self,
        name: str,
        receiver: list[Token],
        arguments: list[list[Token]],
        bound: frozenset[str],
        spelling: str,
    ) -> Operand:
        source, variable, test = self._quietly(receiver, bound), arguments[0][0].text, arguments[1]
        texts = [token.text for token in (*receiver, *test)]
        # Most loops over the history are about one tool, whose calls are quick to pick out first.
        if (
            name in ("filter", "exists")
            and texts[:5] == ["calls", variable, ".", "tool", "=="]
            and texts[5][0] in "'\""
            and texts[6:7] in ([], ["&&"])
            and not {"||", "?"}.intersection(texts)
        ):
            source = of_tool(source, compile_cel(texts[5]).execute())
            if name == "filter" and not test[6:]:
                return source
            arguments[1] = test[6:] or test
        bodies = [self._compile(body, bound | {variable}) for body in arguments[1:]]
        return looped(name, source, variable, bodies, spelling)

    def _spelling(self, tokens: list[Token]) -> str:
        return " ".join(self._source[tokens[0].start : tokens[-1].end].split()) if tokens else ""


def _unknown(what: str, name: str, known: Collection[str]) -> str:
    close = get_close_matches(name, known, 1)
    hint = f"; the names are {', '.join(known)}" if what == "name" else ""
    return f"there is no {what} {name!r}" + (f"; did you mean {close[0]!r}?" if close else hint)
