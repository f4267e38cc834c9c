"""Which rules a call breaks, and the values that decided it."""

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any, NamedTuple

from handoff_watchdog.rules.consent import why_unconfirmed
from handoff_watchdog.rules.earlier_calls import EarlierCalls
from handoff_watchdog.rules.operands import CannotEvaluateError
from handoff_watchdog.rules.rule import Condition, Rule, compiled
from handoff_watchdog.rules.ruled_call import RuledCall
from handoff_watchdog.rules.shell import commands_of_call
from handoff_watchdog.rules.shell_words import UnreadableCommandError


class Breach(NamedTuple):
    """A broken rule. Nothing in it has been redacted."""

    rule: Rule
    seen: dict[str, Any]
    """The values that it read, by how it spells them."""
    note: str
    """Why it could not be evaluated, or why the call is not confirmed."""


class Situation:
    """One call and what came before it. Each name's value is worked out when a rule reads it."""

    def __init__(self, tool: str, args: Any, earlier: EarlierCalls | None) -> None:
        self.tool, self.args, self._earlier = tool, args, earlier
        self._commands: dict[bool, list[list[str]]] = {}

    def breaches(self, rules: Iterable[Rule], shared: Collection[Rule] = ()) -> list[Breach]:
        """`shared` are the rules that other tools have too, so that this may be no shell."""
        found = []
        for rule in rules:
            # A running call may yet succeed or fail, and the rule must hold either way.
            trial = _Trial(self, rule, rule not in shared, do_running_calls_succeed=True)
            breach = trial.breach()
            if not breach and "calls" in trial.names and self.earlier.running:
                breach = _Trial(self, rule, rule not in shared, False).breach()
            found += [breach] if breach else []
        return found

    @property
    def earlier(self) -> EarlierCalls:
        if self._earlier is None:
            raise CannotEvaluateError(
                "it needs the history, and there is none. Pass conversation=, or make the call "
                "inside `with dog.run(...)`"
            )
        return self._earlier

    @cached_property
    def why_unconfirmed(self) -> str:
        return why_unconfirmed(self.earlier.trace, self.tool, self._named, self.earlier.running)

    def commands(self, is_a_shell: bool) -> list[list[str]]:
        if is_a_shell not in self._commands:
            try:
                self._commands[is_a_shell] = commands_of_call(self.tool, self._named, is_a_shell)
            except UnreadableCommandError as error:
                raise CannotEvaluateError(f"the command cannot be read, since {error}") from None
        return self._commands[is_a_shell]

    @property
    def _named(self) -> dict[str, Any]:
        return self.args if isinstance(self.args, dict) else {"input": self.args}


class _Trial:
    """One evaluation of one rule."""

    def __init__(
        self, situation: Situation, rule: Rule, is_own: bool, do_running_calls_succeed: bool
    ) -> None:
        self._situation, self._rule, self._is_own = situation, rule, is_own
        self._guess = do_running_calls_succeed
        self._seen: dict[str, Any] = {}
        self.names: dict[str, Any] = {}

    def breach(self) -> Breach | None:
        when, require = self._rule.when, self._rule.require
        try:
            if when is not None and not self._holds(when):
                return None
            if require is not None and self._holds(require):
                return None
            note = self._situation.why_unconfirmed if "confirmed" in self.names else ""
        except CannotEvaluateError as error:
            note = f"the rule cannot be evaluated: {error.args[0]}"
        except Exception as error:
            note = f"the rule cannot be evaluated: it raised {type(error).__name__}: {error}"
        return Breach(self._rule, self._seen, note)

    def _holds(self, condition: Condition) -> bool:
        if isinstance(condition, str):
            answer = compiled(condition).evaluate(self._value_of, self._seen)
        else:
            answer = condition(RuledCall(self._value_of, self._seen))
        # NumPy's booleans are of a class with the same name.
        if type(answer).__name__ not in ("bool", "bool_"):
            raise CannotEvaluateError(f"it gave a {type(answer).__name__}, not true or false")
        return bool(answer)

    def _value_of(self, name: str) -> Any:
        if name not in self.names:
            situation = self._situation
            match name:
                case "tool" | "args":
                    self.names[name] = getattr(situation, name)
                case "calls":
                    self.names[name] = situation.earlier.calls(self._guess)
                case "last":
                    self.names[name] = situation.earlier.last
                case "confirmed":
                    self.names[name] = not situation.why_unconfirmed
                case "commands":
                    self.names[name] = situation.commands(self._is_own)
        return self.names[name]
