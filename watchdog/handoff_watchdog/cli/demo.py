"""`demo`."""

import logging

import typer

from handoff_watchdog.cli import wrong_refunds
from handoff_watchdog.cli.refunds import SCENARIOS, run_pipeline
from handoff_watchdog.cli.terminal import say
from handoff_watchdog.core.errors import HandoffRejectedError
from handoff_watchdog.watchdog import Watchdog


def demo() -> None:
    """Run a refund pipeline without the gate, and then with it."""
    # The demo prints each rejection itself.
    logging.getLogger("handoff_watchdog").addHandler(logging.NullHandler())
    say("A support pipeline: classify the ticket -> fetch the history -> draft the reply")
    say()
    say("Unguarded", "bold underline")
    say(f"{SCENARIOS[0].title}, and nothing raises.", "bold")
    say(f"  Ticket: {SCENARIOS[0].ticket}")
    say(f"  Email:  {run_pipeline(SCENARIOS[0], None)}", "red")
    say()

    say("Guarded", "bold underline")
    dog = Watchdog(config=None, profiles=None)
    dog.warm_up()
    surprises = 0
    for scenario in SCENARIOS:
        say(scenario.title, "bold")
        try:
            with dog.run(task=scenario.ticket):
                say(f"  Passed. Email: {run_pipeline(scenario, dog)}", "green")
            surprises += not scenario.is_sound
        except HandoffRejectedError as error:
            say(f"  Halted. {error}", "yellow")
            surprises += scenario.is_sound
    say()
    surprises += not _only_the_right_refund_runs(dog)
    say()
    say("Next: `handoff-watchdog logs` lists these, `show ID` explains one, and `blame` traces it.")
    raise typer.Exit(1 if surprises else 0)


def _only_the_right_refund_runs(dog: Watchdog) -> bool:
    say("An agent that can refund", "bold underline")
    say(f"Ticket: {wrong_refunds.TICKET}")
    refunded: list[tuple[str, float]] = []
    for title, reason in wrong_refunds.attempts(dog, refunded):
        say(title, "bold")
        say(f"  Never ran. {reason}", "yellow") if reason else say("  Ran.", "green")
    return refunded == [wrong_refunds.SOUND]
