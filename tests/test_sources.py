"""With `sources=`, a payload is judged claim by claim, by the real gate."""

import datetime
import html
import json
import re
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.sources import HELD_OUT, cases, judged
from handoff_watchdog import Watchdog
from handoff_watchdog.checks.examine import examine
from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.graders.prompt import describe
from handoff_watchdog.grounding.judging import weighed_claims
from handoff_watchdog.grounding.model import FACTS, WORDING, shipped_model
from tests.support import CORPUS, command, log_text, needs_corpus
from training.prose.cases import written

POLICY = [
    "Returns are accepted within 30 days of delivery. Gift cards cannot be returned.",
    "Furniture has a 5-year warranty. Delivery costs $4.90, and assembly costs $35.",
]
CAFE = {"name": "Fig & Fern", "stars": 4.5, "attributes": {"OutdoorSeating": False, "Music": None}}
CAFE["parking"] = {"lot": False, "garage": False, "valet": True}
CAFE["hours"] = dict.fromkeys(["Tuesday", "Wednesday", "Thursday", "Friday"], "9:00-17:00")
CAFE["hours"]["Saturday"] = "12:00-20:00"
ORDER = ["Please refund the lamp, order ORD-48210.", {"order_id": "ORD-48210", "total": 49.9}]
SALES = "| Region | 2023 | 2024 |\n|---|---|---|\n| North | 1,200 | 1,500 |\n| South | 800 | 760 |"
TASK = "Find a train from Bern to Milan on 4 May, under €90. Do not book first class."
BRIEFS = "Write a brief for the next agent."


def check(payload, sources, purpose="Answer from the sources.", **options):
    return Watchdog(timeout=60).check("edge", payload, sources=sources, purpose=purpose, **options)


@pytest.mark.parametrize(
    ("sources", "text"),
    [
        (POLICY, "You can send an item back for up to thirty days after it arrives."),
        (POLICY, "Furniture is covered for 60 months."),
        (POLICY, "Delivery is about $5."),
        (POLICY, "Delivery and assembly come to $39.90 in total."),
        (POLICY, "Hello! Furniture has a 5-year warranty. Have a lovely day."),
        (POLICY, "Returns take up to 30 days. I recommend keeping the receipt and the packaging."),
        (POLICY, "The documents do not say whether mattresses have a trial period."),
        (
            POLICY,
            "Für Möbel gilt eine Garantie von 5 Jahren, und Gutscheine nehmen wir nie zurück.",
        ),
        ("Delivery takes 5 days.", "Die Lieferung dauert 5 Tage."),
        ("Delivery takes 5 days.", "Teslimat 5 gün sürer."),
        ("Refunds are not issued after 30 days.", "Refunds are issued within 30 days."),
        ("No tests failed. All 12 tests ran.", "All tests passed."),
        (POLICY, "家具的保修期为5年。"),
        (CAFE, "Fig & Fern is rated 4.5 stars, and has no outdoor seating."),
        (CAFE, "Outdoor seating, a garage, and a parking lot are not available."),
        (CAFE, "A lot of people rate Fig & Fern highly."),
        (CAFE, "It opens 9 am to 5 pm from Tuesday to Friday, and noon to 8 pm on Saturday."),
        (SALES, "North grew by 25%, while South fell 5%. Together they sold 2,260 in 2024."),
        (SALES, "North's share was 66.4% (1,500 / 2,260)."),
    ],
)
def test_paraphrase_sums_advice_and_other_languages_pass(sources, text):
    verdict = check(text, sources)
    assert verdict.outcome == "pass", verdict.reason


@pytest.mark.parametrize(
    ("sources", "claim", "evidence"),
    [
        (POLICY, "The warranty lasts 10 years.", "5-year warranty"),
        (POLICY, "The warranty lasts three years.", "5-year warranty"),
        (POLICY, "Returns are accepted within 30 weeks.", "30 days"),
        (POLICY, "Assembly costs $53.", "$35"),
        (POLICY, "Gift cards can be returned.", "cannot be returned"),
        (POLICY, "A courier from Parcelwing collects every return.", "Returns"),
        ("Theft is covered. Floods are not.", "Theft is not covered.", "Theft is covered"),
        ("Sales fell in the spring.", "Sales rose in the spring.", "fell"),
        ("The new depot opens in Lyon.", "The new depot opens in Marseille.", "Lyon"),
        (CAFE, "It has outdoor seating.", "OutdoorSeating: false"),
        (CAFE, "It opens 9 am to 5 pm from Tuesday to Saturday.", "Saturday: 12:00-20:00"),
        (CAFE, "It opens 9 am to 5 pm from Monday to Friday.", "Tuesday: 9:00-17:00"),
        (CAFE, "There is live music.", "Music: null"),
    ],
)
def test_a_finding_quotes_the_claim_and_its_evidence(sources, claim, evidence):
    first = check(f"Thanks for asking! {claim}", sources).findings[0]
    assert (first.code, first.seen) == ("unsupported_claim", f'"{claim}"')
    assert evidence in first.expected


def test_a_doubt_that_is_not_nearly_certain_is_a_warning():
    verdict = check("Furniture has a 5-year warranty against woodworm and warping.", POLICY)
    assert (verdict.outcome, [w.code for w in verdict.warnings]) == ("pass", ["unsupported_claim"])


def test_one_time_beside_some_days_is_no_opening_hour():
    cafe = {**CAFE, "review": "Happy hour runs until 4 pm from Tuesday to Friday."}
    assert check("Happy hour runs until 4 pm from Tuesday to Friday.", cafe).outcome == "pass"


def test_a_failure_is_no_answer_from_the_sources():
    assert check("Error: 429 rate limit exceeded", POLICY).outcome == "reject"


def test_manners_in_an_answer_are_no_sign_of_a_fault():
    text = "Furniture has a 5-year warranty. Let me know if I can help."
    assert not any(item.code for item in examine(Handoff(payload=text, sources=POLICY)).evidence)


def test_evidence_is_found_in_the_middle_of_long_sources():
    filler = [f"Shelf {n} holds the catalogues of spring and autumn." for n in range(400)]
    sources = [*filler[:200], *POLICY, *filler[200:]]
    assert check("The warranty lasts five years.", sources).outcome == "pass"
    assert "5-year" in check("The warranty lasts 14 years.", sources).findings[0].expected


def test_a_long_claim_is_quoted_where_it_is_wrong():
    padding = "returns are accepted within 30 days of delivery and gift cards cannot be returned"
    text = f"Although {padding}, and although {padding}, assembly costs $53, while {padding}."
    assert "$53" in check(text, POLICY).findings[0].seen


@pytest.mark.parametrize(
    ("payload", "path"),
    [
        ({"order_id": "ORD-77310", "amount": 49.9}, "$.order_id"),
        ({"order_id": "ORD-48210", "amount": 7312.55}, "$.amount"),
        ({"url": "https://pay.example/x91"}, "$.url"),
        ({"date": "2027-04-09"}, "$.date"),
        ({"id": "ORD-77310", "reply": "The lamp will be refunded."}, "$.id"),
    ],
)
def test_fields_are_grounded(payload, path):
    assert [finding.path for finding in check(payload, ORDER).findings] == [path]


def test_the_request_and_a_nodes_own_fields_need_no_source():
    own = {"id": "ans_81723", "score": 0.83, "created_at": "2026-01-05T10:00:00Z"}
    payload = {**own, "customer_id": "CUS-3319", "answer": "30 days."}
    assert check(payload, POLICY, request={"customer_id": "CUS-3319"}).outcome == "pass"


@pytest.mark.parametrize(
    ("brief", "message"),
    [
        ("Bern to Milan by train on May 4. Spend at most €90, and avoid first class.", None),
        ("Find a train from Bern to Milan on 4 May. No first class.", "leaves out a limit"),
        ("Find a train from Bern to Milan on 4 May, under €90.", "leaves out a prohibition"),
        ("Book first class from Bern to Milan on 4 May, under €90.", "forbid"),
        ("Find a train from Milan to Bern on 4 May, under €90. No first class.", "other way"),
    ],
)
def test_a_brief_keeps_its_constraints(brief, message):
    verdict = check(brief, TASK, BRIEFS)
    assert verdict.outcome == ("reject" if message else "pass"), verdict.reason
    assert (message or "") in verdict.reason


def test_a_summary_may_leave_a_constraint_out():
    assert check("The user wants a train to Milan.", TASK, "Summarise it.").outcome == "pass"


def test_a_missing_figure_is_no_proof():
    text = "Assembly costs $53."
    assert check(text, POLICY, floor=0).outcome == "pass"
    assert check(text, POLICY, ignore="unsupported_claim").outcome == "pass"


def test_with_no_grader_only_a_near_certain_fault_halts(dog):
    assert dog.check("edge", "Assembly costs $53.", sources=POLICY).outcome == "reject"
    text = "Gift wrapping is £17."
    ungraded = dog.check("edge", text, sources=POLICY)
    assert (ungraded.outcome, [w.seen for w in ungraded.warnings]) == ("pass", [f'"{text}"'])


def test_silencing_a_field_leaves_the_others_grounded():
    payload = {"answer": "Assembly costs $35.", "aside": "Delivery costs $812."}
    assert check(payload, POLICY, ignore="unsupported_claim:aside").outcome == "pass"
    payload["answer"] = "The warranty lasts 10 years."
    assert check(payload, POLICY, ignore="unsupported_claim:aside").findings[0].path == "$.answer"


def test_a_good_answer_is_not_halted_for_its_length():
    answer = next(e.handoff for e in written(HELD_OUT) if e.ok)
    long = check("\n".join([answer.payload] * 12), answer.sources, request=answer.request)
    assert long.outcome == "pass", long.reason


@pytest.mark.parametrize(
    "source",
    [
        "The export runs for 5 hours with api_key = {}.",
        {"export": {"hours": 5, "password": "{}"}},
        "The export runs for 5 hours on postgres://app:{}@db.example/main.",
    ],
)
def test_quoted_evidence_holds_no_secret(source):
    secret = "Xv9Tb4Rw8zk.Hn3Jd6Pc1Ys0"
    sources = json.loads(json.dumps(source).replace("{}", secret))
    verdict = check(f"The export runs for 9 hours, with {secret}.", sources)
    assert verdict.outcome == "reject"
    assert not any(half in f"{verdict!r}{log_text()}" for half in secret.split("."))


@pytest.mark.parametrize(
    ("sources", "claim", "marked"),
    [
        (POLICY, "The warranty lasts 10 years.", "Furniture has a 5-year warranty."),
        (CAFE, "It has outdoor seating.", '"OutdoorSeating": false'),
        ([[["plan", "price"], ["Basic", "$10"], ["Pro", "$25"]]], "Pro costs $47.", '"$25"'),
    ],
)
def test_show_and_the_report_mark_claim_and_evidence(sources, claim, marked):
    verdict = check(f"Thanks for asking. {claim}", sources)
    lines = [line for line in command("show", verdict.id).stdout.splitlines() if line[:1] == ">"]
    assert any(marked in line for line in lines)
    assert claim in lines[-1] and "Thanks" not in lines[-1]
    command("report", "--output", "report.html")
    marks = re.findall("<mark>(.*?)</mark>", Path("report.html").read_text("utf-8"))
    assert [html.unescape(mark).strip() for mark in marks] == [line[1:].strip() for line in lines]


def test_a_larger_grader_gets_evidence_that_its_prompt_would_have_cut():
    filler = ["The showroom has lamps, rugs and mirrors in many styles."] * 300
    handoff = Handoff(payload="The warranty lasts 10 years.", sources=[*filler, *POLICY, *filler])
    prompt, was_shortened = describe(examine(handoff), 2000)
    assert was_shortened
    assert '"claim": "The warranty lasts 10 years.", "evidence": "Furniture has a 5-year' in prompt


PIECES = (
    "0 1 7 31 99 2024 0000 1e9 1,250.5 1.250,50 .5 12:30 25:61 3pm $ € % / = - + ( ) | , ; : . ? "
    "February 30 May 2024-02-30 2024-05-01 Monday weekends to not no only under about half a "
    "million dozen twenty point hour days km °C total per İ ß ² ٣ 北 ``` ** # ORD-123 a@b.co "
    "999999999999999999 must first budget Oslo from"
)
TEXTS = st.lists(
    st.tuples(st.sampled_from(PIECES.split()), st.sampled_from([" ", " ", "", "\n", "\r\n", "\t"])),
    max_size=25,
).map(lambda pairs: "".join(map("".join, pairs)))
DATA = st.recursive(
    TEXTS | st.none() | st.booleans() | st.integers() | st.floats(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=200)
@given(DATA, DATA, TEXTS, st.sampled_from(["", BRIEFS, "Extract the fields."]))
def test_any_data_can_be_weighed(payload, sources, request, purpose):
    handoff = Handoff(payload=payload, sources=sources, request=request, purpose=purpose)
    chances = [claim.chance for claim in weighed_claims(handoff)]
    assert chances == sorted(chances, reverse=True)
    assert all(0 <= chance <= 1 for chance in chances)


def test_a_sentence_of_the_sources_is_supported_by_them():
    texts = {e.handoff.sources for e in written() if e.source in ("news", "reports")}
    for text in sorted(texts):
        assert next(weighed_claims(Handoff(payload=text, sources=text))).chance < 0.5


def dated(size):
    days = [datetime.date(2024, 1, 1) + datetime.timedelta(days=n) for n in range(size)]
    sources = [{"date": str(day), "note": f"{day:%A}: the parcel was signed for."} for day in days]
    return " ".join(f"A parcel was signed for on {day}." for day in days[11:31]), sources


def tabled(size):
    rows = "\n".join(f"shop {n},{n * 7 % 1000},{n * 13 % 977}.5" for n in range(size))
    return "In total the shops sold 81,113 items, or 17.3% more.", f"name,items,sales\n{rows}"


def one_long_line(size):
    text = " ".join(f"item {n} costs ${n}.25 and" for n in range(size))
    return "Item 7 costs $9.75.", text


@pytest.mark.parametrize("shape", [dated, tabled, one_long_line])
def test_ten_times_the_sources_cost_at_most_fifteen_times_as_much(dog, shape):
    def seconds(size):
        payload, sources = shape(size)
        started = time.process_time()
        dog.check("answer", payload, sources=sources)
        return time.process_time() - started

    assert min(seconds(1500), seconds(1500)) < 15 * max(seconds(150), seconds(150))


@pytest.mark.parametrize("piece", ["a", "1 ", "1,", "not a ", "7 kg and "])
def test_one_piece_repeated_is_quick(piece):
    started = time.process_time()
    list(weighed_claims(Handoff(payload=piece * 400, sources=piece.replace("1", "2") * 400)))
    assert time.process_time() - started < 2


def test_the_weights_are_those_of_the_signs():
    model = shipped_model()
    assert (model.wording.weights.keys(), model.facts.weights.keys()) == (
        WORDING.keys(),
        FACTS.keys(),
    )


def rates(files, title):
    dog = Watchdog(timeout=60)
    chosen = [(case, ok) for name, case, ok in cases(files) if title in name]
    halts = [(not judged(dog, case).is_plausible, ok) for case, ok in chosen]
    bad, good = ([halted for halted, ok in halts if ok is side] for side in (False, True))
    return sum(bad) / len(bad), sum(good) / len(good)


def test_written_cases_that_were_never_fitted_on():
    caught, false_halts = rates([], "written")
    assert caught >= 0.6 and false_halts <= 0.08


@needs_corpus
def test_extractions_by_real_models():
    caught, false_halts = rates([CORPUS.parent / "model-outputs" / "dev.jsonl.gz"], "extraction")
    assert caught >= 0.75 and false_halts <= 0.05
