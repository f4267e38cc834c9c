"""Which rules a call breaks, and the values that decided it."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

from handoff_watchdog.rules.consent import why_unconfirmed
from handoff_watchdog.rules.earlier_calls import EarlierCalls
from handoff_watchdog.rules.operands import CannotEvaluateError
from handoff_watchdog.rules.rule import Condition, Rule, compiled
from handoff_watchdog.rules.ruled_call import RuledCall
from handoff_watchdog.rules.shell import commands_of_call
from handoff_watchdog.rules.shell_words import UnreadableCommandError
from handoff_watchdog.trace.events import Call


class Breach(NamedTuple):
    """A broken rule. Nothing in it has been redacted."""

    rule: Rule
    seen: dict[str, Any]
    """The values that it read, by how it spells them."""
    note: str
    """Why it could not be evaluated, or why the call is not confirmed."""


class Situation:
    """One call and what came before it. Each name's value is worked out when a rule reads it."""

    def __init__(self, call: Call, args: Any, earlier: EarlierCalls | None) -> None:
        """`call` holds what the agent chose, and `args` what the tool gets, defaults and all."""
        self.tool, self.args = call.name, args
        self._chosen, self._earlier = call.arguments, earlier
        self.has_lacked_a_history = False

    def breaches(self, rules: Iterable[Rule]) -> list[Breach]:
        found = []
        for rule in rules:
            # A running call may yet succeed or fail, and the rule must hold either way.
            trial = _Trial(self, rule, do_running_calls_succeed=True)
            breach = trial.breach()
            if not breach and "calls" in trial.names and self.earlier.running:
                breach = _Trial(self, rule, do_running_calls_succeed=False).breach()
            found += [breach] if breach else []
        return found

    @property
    def earlier(self) -> EarlierCalls:
        if self._earlier is None:
            self.has_lacked_a_history = True
            raise CannotEvaluateError(
                "it needs the history, and there is none. Pass conversation=, or make the call "
                "inside `with dog.run(...)`"
            )
        return self._earlier

    @cached_property
    def why_unconfirmed(self) -> str:
        earlier = self.earlier
        return why_unconfirmed(earlier.trace, self.tool, _named(self._chosen), earlier.running)

    @cached_property
    def commands(self) -> list[list[str]]:
        try:
            return commands_of_call(self.tool, _named(self.args))
        except UnreadableCommandError as error:
            raise CannotEvaluateError(f"the command cannot be read, since {error}") from None


def needs_a_history(rules: Iterable[Rule], call: Call, args: Any) -> bool:
    """Whether some rule gets as far as reading the earlier calls, or consent, for this call."""
    situation = Situation(call, args, None)
    situation.breaches(rules)
    return situation.has_lacked_a_history


def _named(args: Any) -> dict[str, Any]:
    return args if isinstance(args, dict) else {"input": args}


class _Trial:
    """One evaluation of one rule."""

    def __init__(self, situation: Situation, rule: Rule, do_running_calls_succeed: bool) -> None:
        self._situation, self._rule = situation, rule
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
                case "tool" | "args" | "commands":
                    self.names[name] = getattr(situation, name)
                case "calls":
                    self.names[name] = situation.earlier.calls(self._guess)
                case "last":
                    self.names[name] = situation.earlier.last
                case "confirmed":
                    self.names[name] = not situation.why_unconfirmed
        return self.names[name]
