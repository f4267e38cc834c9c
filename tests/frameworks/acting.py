"""What every adapter promises of actions. A framework's tests supply `converse`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import pytest
from pydantic import AfterValidator

from handoff_watchdog import HandoffRejectedError, Rule, Watchdog, WatchdogUsageError, checks
from handoff_watchdog.testing import capture_verdicts
from tests.frameworks.contract import without_model

RULES = "You work for a shop. Refunds are paid from account ACC-90001."
TICKET = "Please refund my order ORD-48213 in full."
LOOK = ("get_order", {"order_id": "ORD-48213"})
REFUND = ("refund", {"order_id": "ORD-48213", "amount": 49.9})
NEAR_MISS = ("refund", {"order_id": "ORD-48231", "amount": 49.9})
INVENTED = ("refund", {"order_id": "ZX-550917", "amount": 49.9})
PLACEHOLDER = ("refund", {"order_id": "<order_id>", "amount": 49.9})
# CrewAI itself stops a call that is repeated at once.
TWICE = (REFUND, LOOK, REFUND)
CLAIM = "I have refunded your order ORD-48213."


def refund_from(account):
    return "refund", REFUND[1] | {"account_id": account}


@dataclass
class Shop:
    """`heard` is what the model was told of each call."""

    refunds: list = field(default_factory=list)
    heard: list = field(default_factory=list)
    answer: object = None
    wrap: object = None

    def tools(self):
        def get_order(order_id: str):
            """Look up an order."""
            return {"order_id": order_id, "total": 49.9, "paid_to": "WAL-77120"}

        def refund(order_id: str, amount: float, account_id: str = ""):
            """Refund an amount of an order."""
            self.refunds.append(order_id)
            if isinstance(self.answer, Exception):
                raise self.answer
            return self.answer or {"refund_id": "RF-3141", "order_id": order_id, "amount": amount}

        return [get_order, self.wrap(refund) if self.wrap else refund]


class Actions:
    hears_the_user = True
    wrong = NEAR_MISS

    def converse(self, shop, calls, **options):
        """Run an agent, given RULES and TICKET, whose model makes `calls` in turn."""
        raise NotImplementedError

    def run(self, *calls, shop=None, **options):
        self.shop = shop or Shop()
        self.converse(self.shop, [LOOK, *calls], **{"watchdog": without_model(), **options})
        return self.shop.refunds

    @pytest.mark.parametrize("account", ["ACC-90001", "WAL-77120"])
    def test_a_value_may_come_from_the_user_the_system_or_a_tool(self, account):
        call = refund_from(account)
        with capture_verdicts() as verdicts:
            assert self.run(call, actions=["refund"]) == ["ORD-48213"]
        assert [v.outcome for v in verdicts if v.edge == "refund"] == ["pass", "pass"]
        doubts = [warning.code for verdict in verdicts for warning in verdict.warnings]
        assert not (self.hears_the_user and "unsupported_claim" in doubts)

    @pytest.mark.parametrize("actions", [["refund"], "refund", True])
    def test_a_wrong_call_never_runs(self, actions):
        with pytest.raises(HandoffRejectedError, match="order_id") as caught:
            self.run(self.wrong, actions=actions)
        assert (self.shop.refunds, caught.value.payload) == ([], self.wrong[1])

    def test_a_value_from_nowhere_halts_only_where_the_user_is_heard(self):
        ran = self.run(INVENTED, actions=["refund"], on_reject="feedback")
        assert ran == ([] if self.hears_the_user else ["ZX-550917"])

    def test_feedback_lets_the_agent_mend_the_call(self):
        assert self.run(self.wrong, REFUND, actions=True, on_reject="feedback") == ["ORD-48213"]
        assert "Rejected" in self.shop.heard[1]
        assert "ORD-48213" in self.shop.heard[1] or not self.hears_the_user

    def test_without_the_options_calls_are_not_judged(self):
        with capture_verdicts() as verdicts:
            assert len(self.run(REFUND, NEAR_MISS, REFUND)) == 3
        assert len(verdicts) == 4

    def test_a_rule_holds_a_tool_that_was_not_named_as_an_action(self):
        rule = Rule("args.amount < 20", "Refund under 20.")
        small = ("refund", REFUND[1] | {"amount": "12.5"})
        edges = {"refund": {"rules": [rule]}}
        assert self.run(REFUND, small, edges=edges, on_reject="feedback") == ["ORD-48213"]
        assert "Refund under 20." in self.shop.heard[1]
        assert "args.amount = 49.9" in self.shop.heard[1]

    def test_rules_of_the_settings_file_count_the_earlier_calls(self):
        Path("watchdog.toml").write_text(
            "[[defaults.rules]]\nwhen = 'tool == \"refund\"'\n"
            "require = 'size(calls.filter(c, c.tool == tool)) < 1 && has(last.get_order)'\n"
        )
        dog = without_model()
        with dog.run(TICKET), pytest.raises(HandoffRejectedError, match="broken_rule"):
            self.run(*TWICE, watchdog=dog)
        assert self.shop.refunds == ["ORD-48213"]

    @pytest.mark.parametrize(("then", "ran"), [("ask", ["ORD-48213"]), ("deny", [])])
    def test_a_reviewer_may_approve_only_what_a_rule_asks_about(self, then, ran):
        rules, yes = [Rule(when="tool == 'refund'", then=then)], lambda verdict, payload: True
        assert self.run(REFUND, rules=rules, review=yes, on_reject="feedback") == ran

    def test_observe_mode_stops_nothing(self):
        assert len(self.run(REFUND, self.wrong, REFUND, once={"refund": True}, mode="observe")) == 3

    @pytest.mark.parametrize("once", [{"refund": True}, {"refund": ["order_id"]}])
    def test_a_repeat_does_not_run_and_hears_of_the_first(self, once):
        assert self.run(*TWICE, once=once, on_reject="feedback") == ["ORD-48213"]
        assert "duplicate_action" in self.shop.heard[3]
        assert "RF-3141" in self.shop.heard[3]

    def test_once_may_come_from_the_settings_file(self):
        Path("watchdog.toml").write_text("[edges.refund]\nonce = true\n")
        with pytest.raises(HandoffRejectedError, match="duplicate_action"):
            self.run(*TWICE)
        assert self.shop.refunds == ["ORD-48213"]

    def test_another_conversation_is_bound_only_by_named_arguments(self):
        assert all(self.run(REFUND, once={"refund": True}) for _ in range(2))
        assert self.run(REFUND, once={"refund": ["order_id"]})
        assert not self.run(LOOK, REFUND, once={"refund": ["order_id"]}, on_reject="feedback")

    def test_an_attempt_that_raised_is_not_made_again(self):
        options = {"once": {"refund": ["order_id"]}, "on_reject": "feedback"}
        shop = Shop(answer=TimeoutError("The bank did not answer."))
        try:
            self.run(REFUND, shop=shop, **options)
        except TimeoutError:
            assert shop.heard[1:] == []
        assert shop.refunds == ["ORD-48213"]
        assert not self.run(LOOK, REFUND, **options)
        assert "duplicate_action" in self.shop.heard[2]

    def test_arguments_that_the_framework_refuses_do_not_use_up_the_claim(self):
        short = ("refund", {"order_id": "ORD-48213"})
        assert self.run(short, REFUND, once={"refund": ["order_id"]}, on_reject="feedback")

    @pytest.mark.parametrize("again", [{"amount": "49.90"}, {"account_id": ""}])
    def test_a_repeat_in_another_spelling_does_not_run(self, again):
        calls = REFUND, LOOK, ("refund", REFUND[1] | again)
        assert len(self.run(*calls, once={"refund": True}, on_reject="feedback")) == 1

    def test_a_check_of_an_argument_holds_before_the_tool_runs(self):
        edges = {"refund": {"checks": [checks.in_range("amount", 0, 40)]}}
        assert not self.run(REFUND, actions=["refund"], edges=edges, on_reject="feedback")
        assert "out_of_range" in self.shop.heard[1]

    def test_a_tools_own_validators_use_up_no_claim_and_say_what_is_the_same(self):
        def in_capitals(text):
            if len(text) > 20:
                raise ValueError("it is too long")
            return text.upper()

        def validated(refund):
            refund.__annotations__["account_id"] = Annotated[str, AfterValidator(in_capitals)]
            return refund

        options = {"on_reject": "feedback", "watchdog": Watchdog(None, builtin_checks=False)}
        calls = refund_from("acc-90001"), LOOK, refund_from("ACC-90001")
        assert (
            len(self.run(*calls, shop=Shop(wrap=validated), once={"refund": True}, **options)) == 1
        )
        calls = refund_from("ACC-90001" * 3), REFUND
        assert self.run(*calls, shop=Shop(wrap=validated), once={"refund": ["order_id"]}, **options)

    def test_a_tools_error_goes_to_the_model_unless_the_tool_is_a_result(self):
        shop = Shop(answer={"ok": False, "error": "upstream timed out"})
        self.run(REFUND, shop=shop, actions=["refund"])
        assert "upstream timed out" in shop.heard[1] and "Rejected" not in shop.heard[1]
        with pytest.raises(HandoffRejectedError, match="error_in_success"):
            self.run(REFUND, shop=Shop(answer=shop.answer), edges={"refund": {"kind": "result"}})

    def test_feedback_on_a_result_says_that_the_action_did_run(self):
        shop = Shop(answer={"order_id": "ORD-77310", "status": "refunded"})
        assert self.run(REFUND, shop=shop, actions=["refund"], on_reject="feedback")
        assert "did run" in shop.heard[1]

    @pytest.mark.parametrize("approves", [True, False])
    def test_a_review_is_asked_once_and_decides(self, approves):
        shown = []

        def review(verdict, payload):
            shown.append(payload)
            return approves and payload == self.wrong[1]

        ran = self.run(self.wrong, actions=["refund"], review=review, on_reject="feedback")
        assert (len(ran), shown.count(self.wrong[1])) == (approves, 1)

    def test_a_decorated_tool_under_an_adapter_makes_one_claim(self):
        dog = without_model()
        shop = Shop(wrap=dog.action(once=["order_id"]))
        with dog.run(TICKET):
            assert self.run(REFUND, shop=shop, watchdog=dog, once={"refund": ["order_id"]})

    def test_misuse_is_explained(self):
        with pytest.raises(WatchdogUsageError, match="actions= takes names"):
            self.run(actions=[print])
        with pytest.raises(WatchdogUsageError, match="once"):
            self.run(once={"refund": 3})


class Replies:
    def reply(self, shop, calls, text, **options):
        """Run an agent whose model makes `calls`, and then says `text` to a guard of replies."""
        raise NotImplementedError

    def test_a_true_report_passes(self):
        with capture_verdicts() as verdicts:
            self.reply(Shop(), [LOOK, REFUND], CLAIM, watchdog=without_model())
        assert verdicts[-1].outcome == "pass"

    def test_a_report_of_what_was_never_done_halts(self):
        with pytest.raises(HandoffRejectedError, match="refund"):
            self.reply(Shop(), [LOOK], CLAIM, watchdog=without_model())

    def test_a_report_of_what_failed_halts(self):
        shop = Shop(answer={"ok": False, "error": "card declined"})
        with pytest.raises(HandoffRejectedError, match="refund"):
            self.reply(shop, [LOOK, REFUND], CLAIM, watchdog=without_model())
