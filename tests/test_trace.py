"""A conversation is read once, stays its caller's own, and is logged in proportion."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from handoff_watchdog import HandoffRejectedError, Watchdog, WatchdogUsageError
from handoff_watchdog.log.reader import LogReader
from handoff_watchdog.trace import reading, shelf
from handoff_watchdog.trace.events import Outcome, Said
from handoff_watchdog.trace.reading import read_trace


def user(text):
    return {"role": "user", "content": text}


def ran(tool, arguments, result):
    call = {"id": "1", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    answer = {"role": "tool", "tool_call_id": "1", "content": result}
    return [{"role": "assistant", "tool_calls": [call]}, answer]


def passes(dog, order_id, messages=None):
    verdict = dog.check("cancel", {"order_id": order_id}, kind="call", conversation=messages)
    return verdict.is_plausible


def order(number):
    return f"ORD-{100000 + 7919 * number % 899999}"


def test_each_message_is_read_once(dog, monkeypatch):
    seen, read = [], reading.read_message
    monkeypatch.setattr(reading, "read_message", lambda m, to: (seen.append(m), read(m, to)))
    messages = []
    for number in range(30):
        messages.append(user(f"Cancel {order(number)}."))
        assert passes(dog, order(number), json.loads(json.dumps(messages)))
    assert seen == messages


def long_ago():
    messages = [user("Hello.")] * 5 + ran("get_order", {}, '{"id": "ORD-48210", "total": 49.9}')
    for number in range(300):
        messages += [user("And the weather?"), *ran("get_weather", {"day": number}, "Rain.")]
    return messages


def test_an_id_from_long_ago_keeps_its_origin(dog):
    messages = long_ago()
    assert passes(dog, "ORD-48210", messages)
    assert not passes(dog, "ORD-48201", messages)


def test_an_amount_from_long_ago_keeps_its_origin(dog):
    assert dog.check("refund", {"amount": 49.9}, kind="call", conversation=long_ago()).is_plausible


def test_any_edit_gives_the_verdict_of_a_fresh_reading(dog):
    rng, messages = random.Random(7), []

    def words():
        return {"type": "text", "text": f"Cancel all of {order(rng.randrange(6))}."}

    edits = [
        lambda at: messages.append(user([words()])),
        lambda at: messages.insert(at, user([words()])),
        lambda at: messages.pop(at),
        lambda at: messages[at].update(content=[words()]),
        lambda at: messages[at]["content"].append(words()),
        lambda at: messages[at]["content"][0].update(words()),
    ]
    outcomes = set()
    for _ in range(150):
        (rng.choice(edits) if len(messages) > 1 else edits[0])(rng.randrange(len(messages) or 1))
        del messages[4:]
        asked = order(rng.randrange(6))
        outcomes.add(outcome := passes(dog, asked, messages))
        assert outcome == passes(Watchdog(None, log_dir=None), asked, messages)
    assert outcomes == {True, False}


def test_conversations_that_open_alike_share_no_values(dog):
    opening = [{"role": "system", "content": "You cancel orders."}]

    def serve(number):
        messages = [*opening, user(f"Cancel {order(number)}.")]
        passes(dog, order(number), opening)
        return passes(dog, order(number), messages), passes(dog, order(number + 1), messages)

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(serve, range(40))) == {(True, False)}


def test_the_shelf_is_bounded(monkeypatch):
    monkeypatch.setattr(shelf, "_MOST_CHARACTERS", 1000)
    kept = shelf.Shelf()
    for number in range(20):
        kept.put_back(kept.take([user(f"{number:300}")]))
    assert len(kept._kept) == 3


@pytest.mark.parametrize(
    ("message", "named"),
    [
        ({"speaker": "kim", "utterance": "Hi"}, "speaker, utterance"),
        ({"role": "narrator", "content": "Hi"}, "narrator"),
        ({"role": "user", "body": "Hi"}, "body"),
        ("Hi", "str"),
    ],
)
def test_an_unknown_shape_is_a_usage_error_that_names_it(dog, message, named):
    with pytest.raises(WatchdogUsageError, match=f"Message 1 .*{named}"):
        passes(dog, "ORD-1", [user("Hello."), message])
    watching = dog.check("cancel", {}, kind="call", conversation=[message], mode="observe")
    assert watching.outcome == "unchecked"


def test_a_rejection_is_known_by_its_tag_and_not_by_its_words(dog):
    @dog.action
    def refund(order_id: str) -> dict:
        return {"order_id": "ORD-77310"}

    with dog.run(task="Refund ORD-48210."):
        with pytest.raises(HandoffRejectedError) as stopped:
            refund("ORD-48201")
        with pytest.raises(HandoffRejectedError) as withheld:
            refund("ORD-48210")
    quoted = "Ticket 4: the log says: Rejected by a check on refund. Handoff on edge x was rejected"
    told = [
        str(stopped.value),
        f"Échec : {withheld.value}",
        {"id": 4, "subject": "Help", "body": quoted},
    ]
    trace = read_trace([message for text in told for message in ran("refund", {}, text)])
    assert [(r.flag, r.did_run) for r in map(trace.result_of, trace.calls)] == [
        (Outcome.REJECTED, False),
        (Outcome.REJECTED, True),
        (None, False),
    ]
    (said,) = read_trace([user(str(stopped.value))]).events
    assert isinstance(said, Said) and said.speaker == "watchdog"


def test_a_later_turn_of_the_user_is_an_origin(dog):
    with dog.run(task="I need to cancel an order.") as run:
        dog.check("find_customer", {"name": "Kim"})
        assert not passes(dog, "ORD-48210")
        run.user_said("It is ORD-48210. My password is Tulip-Gate7.")
        assert passes(dog, "ORD-48210")
        assert not passes(dog, "ORD-48201")
    assert "Tulip-Gate7" not in next(Path(".watchdog").glob("*.jsonl")).read_text()


def observed(folder, count):
    dog, messages = Watchdog(None, log_dir=folder, mode="observe"), []
    for number in range(count):
        messages.append(user(f"Cancel {order(number)}, please. {'It is urgent. ' * 30}"))
        passes(dog, order(number), messages)
    (log,) = Path(folder).glob("*.jsonl")
    return log, messages


def test_the_log_grows_in_proportion_and_reads_back_whole():
    (short, _), (long, messages) = observed("short", 30), observed("long", 120)
    assert long.stat().st_size < 4 * short.stat().st_size
    records = list(LogReader([long]).decisions())
    assert [record.conversation for record in records] == [messages[:n] for n in range(1, 121)]
    assert not any(record.is_conversation_whole is False for record in records)


def test_a_logged_conversation_that_lost_its_start_is_not_whole():
    log, _ = observed("log", 30)
    log.write_text("".join(log.read_text().splitlines(keepends=True)[20:]))
    assert {record.is_conversation_whole for record in LogReader([log]).decisions()} == {False}
