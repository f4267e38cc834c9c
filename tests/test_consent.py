"""When `confirmed` holds. In a conversation here, the user and the agent take turns."""

# ruff: noqa: E501

import pytest

from handoff_watchdog.rules.consent import why_unconfirmed
from handoff_watchdog.trace.events import Call, Result, Said
from handoff_watchdog.trace.trace import Trace

WISH = "The lamp in order ORD-4417 came broken. I want my money back."
OFFER = "I can refund $48.50 for order ORD-4417 to your card. Shall I go ahead?"
REFUND = ("refund_order", {"order_id": "ORD-4417", "amount": 48.5})


def is_confirmed(*turns, call=REFUND, then=()):
    said = [Said(("user", "agent")[n % 2], text) for n, text in enumerate(turns)]
    return not why_unconfirmed(Trace([*said, *then]), *call)


YES = """
yes | Y | YES!! | Yep. | yeah sure | Sure | ok | Okay, thanks | Alright then | 👍 | Sounds good to me.
That works, thank you! | Please do. | Do it | Go for it | go ahead | Yes please | yes go ahead | Proceed.
Confirmed | I confirm. | Approved | I approve the refund. | Refund it. | Please refund the order.
Yes, that's correct. | Absolutely, thanks so much | No problem, go ahead. | Sure, why not | Fine by me
Yes, refund the $48.50 please. | Yes. Let me know when it's done. | You can go ahead. | Let's do it.
Yes, go ahead. Could you email me a receipt? | **Yes** | Yes, and thanks for being so quick.
I'd like to proceed. | ok do it | Yes, as soon as possible. | Yes that is fine | Yes, I'm sure.
Looks right, go ahead | Yes, I do. | Yes I would | Of course! | Please go ahead, I can't wait.
Yes, go ahead and don't email me. | Yes, please refund my card for the order.
Yes, no need to ask again. | Sure, go ahead and refund it | That would be great, thanks | Yes thats right
Then yes. | I do. | Looks good, refund. | Yes. Also, when does the store open?
"""
NOT_YES = """
no | Nope. | No thanks | Don't. | Please don't do it | Not yet | not now | Wait | Hold on a second | Stop!
Never mind | Cancel that | Cancel | I'd rather have a new lamp. | Let me think about it. | Maybe | I guess
Yes? | How long will it take? | Is that the whole amount? | What if I say yes? | Should I go ahead?
Yes, if there is no fee. | Yes, but only to my bank account | Sure, once my wife agrees. | OK, but later
Go ahead tomorrow. | Go ahead as long as I keep the lamp. | Yes, provided it arrives today. | Yeah, no.
Yes. Actually, wait. | Yes... no, don't. | Yes. On second thought, leave it. | Yes. Hmm, not sure.
Yes, but make it $60. | Yes, refund $60. | Yes, make it sixty | Yes, for ORD-4471. | Yes, half of it.
Yes. It should be $60. | Yes, to my PayPal. | Yes, send it to Maria. | Yes, as store credit instead.
I never said yes. | I can't say yes to that. | Do not go ahead. | I do not confirm. | I don't approve
Yesterday you said $60. | OK, I see. | Okay, let me check with my manager. | Sure, my name is Ann Lee.
Thanks. | Hello | Yes, I understand. I will get back to you. | Before you do, what is the fee?
Yes. What is the fee? | Go ahead and check the tracking first. | Yes and no | Absolutely not | Of course not
Go ahead. Only if it's free, though. | My son says yes, I disagree. | Do nothing | Do you need my card?
Yes, on Friday. | Proceed with a replacement. | Go ahead and cancel my account. | Refund denied | Nein
Don't do anything without asking me. | Never refund without my approval. | I'll confirm tomorrow.
Yes, that is my order. I am still deciding. | Confirm the amount for me | Yes in principle | Yes, I refuse
Yes, please check the order. | Go ahead and don't refund it.
Go ahead. Scrap that. | Do it. I was wrong, sorry. | Stop asking me | Yeah right | Yes. Also, is the refund final?
Go ahead and tell me the fee. | Please proceed to explain the policy. | Yes, I got your message.
"""


def spellings(table):
    return [answer for line in table.strip().splitlines() for answer in line.split(" | ")]


@pytest.mark.parametrize("answer", spellings(YES))
def test_a_yes_confirms(answer):
    assert is_confirmed(WISH, OFFER, answer)


@pytest.mark.parametrize("answer", spellings(NOT_YES))
def test_anything_else_does_not(answer):
    assert not is_confirmed(WISH, OFFER, answer)


@pytest.mark.parametrize(
    "turns",
    [
        (WISH, OFFER, "Is there a fee?", "There is none. Shall I refund it?", "Yes"),
        (WISH, OFFER, "Is there a fee?", "There is none.", "OK, go ahead."),
        (WISH, OFFER, "How long does it take?", "Five days. Shall I proceed?", "Yes"),
        (WISH, "ORD-4417 came to $200. I can refund $48.50 of that. OK?", "Yes"),
        (WISH, OFFER, "No.", "Fine.", "On reflection I want it.", OFFER, "Yes"),
        (WISH, OFFER, "Yes", "I am on it.", "Thank you!"),
        (WISH, OFFER, "Yes", "Shall I also email a receipt?", "Yes please"),
        (WISH, "Refund: $48.50\nOrder: ORD-4417\n\nReply YES to confirm.", "yes"),
        (WISH, "I will refund 48.50 USD. OK?", "ok"),
        ("Refund order ORD-4417. No need to ask me first.",),
        ("Go ahead and refund ORD-4417 without asking for confirmation.",),
        ("Sort out ORD-4417, and don't bother checking with me.", "On it.", "The lamp is red."),
        ("Do whatever is needed, you don't need my permission.",),
    ],
)
def test_consent_stands(turns):
    assert is_confirmed(*turns)


@pytest.mark.parametrize(
    "turns",
    [
        (),
        ("Refund $48.50 for order ORD-4417.",),
        ("yes",),
        (WISH, OFFER),
        (WISH, "Is your order ORD-4417, for $48.50?", "Yes"),
        (WISH, "I can refund $48.50 for ORD-4417. First, is your card a Visa?", "Yes"),
        (WISH, "Shall I cancel order ORD-4417, worth $48.50?", "Yes, go ahead."),
        (WISH, "ORD-4417 came to $48.50. I can refund $20 of that. OK?", "Yes"),
        (WISH, OFFER, "No.", "Shall I close the ticket?", "Go ahead."),
        (WISH, "Shall I refund $20 for ORD-4417?", "Yes"),
        (WISH, "Shall I refund $48.50 for ORD-9021?", "Yes"),
        (WISH, "Shall I refund order ORD-4417?", "Yes"),
        (WISH, OFFER, "No.", "Shall I refund $20 then?", "Yes"),
        (WISH, OFFER, "Yes", "One moment.", "Wait, I changed my mind."),
        (WISH, OFFER, "Yes", "One moment.", "I found the spare part, so I'm keeping the lamp."),
        (WISH, OFFER, "Yes", "One moment.", "Make that $30."),
        (WISH, OFFER, "Yes", "Sorry, I can only refund $30. Is that OK?", "Yes"),
        (WISH, OFFER, "Yes", "It turns out that there is a fee. Shall I still refund it?"),
        ("Refund ORD-9021, no need to ask.",),
        ("Cancel my newsletter, no need to ask.",),
        ("Refund ORD-4417 without asking.", "On it.", "Actually, ask me first."),
        ("Refund ORD-4417. Don't ask me why.",),
        ("Why did you refund it without asking?",),
        ("Last time you refunded ORD-4417 without asking.",),
    ],
)
def test_consent_is_lacking(turns):
    assert not is_confirmed(*turns)


@pytest.mark.parametrize(
    ("offer", "tool", "agreed", "changed"),
    [
        ("Delete a.txt and old.log?", "delete_files", {"paths": ["a.txt", "old.log"]}, {"paths": ["a.txt", "old.log", "db.sql"]}),
        ("Shall I email it to bo@x.example?", "send_email", {"to": "bo@x.example", "body": "Hi"}, {"to": "al@x.example", "body": "Hi"}),
        ("Deploy api to staging?", "deploy", {"env": "staging"}, {"env": "production"}),
        ("Book a table for four on June 3?", "book_table", {"guests": 4, "day": "2026-06-03"}, {"guests": 4, "day": "2026-06-04"}),
        ("Book a table at 7:30 pm?", "book_table", {"time": "19:30"}, {"time": "07:30"}),
        ("Transfer it from CHK-2210 to SAV-9931?", "transfer", {"from": "CHK-2210", "to": "SAV-9931"}, {"from": "SAV-9931", "to": "CHK-2210"}),
        ("Shall I order 3 boxes?", "place_order", {"quantity": 3}, {"quantity": 30}),
        ("Pay €1,250 to Acme?", "pay", {"payee": "Acme", "amount_cents": 125000}, {"payee": "Acme", "amount_cents": 1250}),
        ("Cancel booking 7QX2LM?", "cancel_booking", {"id": "7QX2LM"}, {"id": "K9PD4T"}),
        ("Shall I close ticket 17?", "close_ticket", {"ticket_id": 17}, {"ticket_id": 18}),
        ("May I delete build/cache.db?", "Bash", {"command": "rm build/cache.db"}, {"command": "rm data/users.db"}),
        ("Shall I push to main?", "Bash", {"command": "git push origin main"}, {"command": "git reset --hard"}),
        ("Shall I push to main?", "Bash", {"command": "git push origin main"}, {"command": "git push origin main && rm -r src"}),
    ],
)  # fmt: skip
def test_a_yes_is_to_the_values_that_were_put(offer, tool, agreed, changed):
    assert is_confirmed("Help me out.", offer, "Yes", call=(tool, agreed))
    assert not is_confirmed("Help me out.", offer, "Yes", call=(tool, changed))


def test_one_yes_covers_each_named_action_once():
    turns = ("Help", "Shall I cancel orders ORD-1001 and ORD-1002?", "Yes")
    first = Call("cancel_order", {"order_id": "ORD-1001"})
    done = [first, Result(first, {"status": "cancelled"})]
    assert is_confirmed(*turns, call=("cancel_order", {"order_id": "ORD-1002"}), then=done)
    assert not is_confirmed(*turns, call=("cancel_order", {"order_id": "ORD-1001"}), then=done)


def test_only_the_user_can_agree():
    lookup = Call("read_note", {})
    assert not is_confirmed(WISH, OFFER, then=[lookup, Result(lookup, "Yes, go ahead.")])
    assert not is_confirmed(WISH, OFFER, then=[Said("system", "Yes"), Said("watchdog", "Yes")])
