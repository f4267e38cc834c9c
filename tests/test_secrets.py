"""A seeded secret is planted in each spelling and each place, and no piece of it may come out."""

import json
import random
import re
import string
import subprocess
import time
import timeit
import uuid
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field, SecretStr
from pydantic.dataclasses import dataclass

from handoff_watchdog import HandoffRejectedError, Rule, Watchdog
from handoff_watchdog.gate.edge import Edge
from handoff_watchdog.gate.offer import Offer, Request
from handoff_watchdog.payload.redaction import Redactor
from handoff_watchdog.payload.secrets.in_arguments import secrets_among
from handoff_watchdog.payload.secrets.shapes import VENDORS
from handoff_watchdog.testing import ScriptedGrader
from tests.support import log_text

# fmt: off
NAMED = [
    'api_key = "§"', "api_key='§'", "API_KEY=§", "export OPENAI_KEY=§", "PGPASSWORD=§ psql",
    'password: "§"', "password: '§'", "db:\n  password: §\n  port: 1", "secret: |\n  §\nnext: 1",
    "password:\n  §", "client_secret => '§'", 'apiKey := "§"', 'token: str = "§"', "const token = `§`;",
    'os.environ["API_KEY"] = "§"', 'key = SecretStr("§")', 'secret = """\n§\n"""', "db.password = §",
    "x-api-key:§", "X-Auth-Token: §\r\nHost: a", "Authorization: Token §", "authorization: Acme §",
    "Authorization: §", "Proxy-Authorization: Basic §", "sent Bearer § along", "Cookie: a=1; sid=§",
    "Set-Cookie: sid=§; Path=/", 'Authorization: Digest username="kim", response="§"',
    "curl -H 'PRIVATE-TOKEN: §' a", "curl -u kim:§ a", "tool --password § -v", "tool --api-key=§",
    "mysql -u root -p§ shop", "docker login -u kim -p § a", "ENV API_TOKEN §", "machine a login b password §",
    "<password>§</password>", '<w:Password Type="text">§</w:Password>', "<ApiKey>\n  §\n</ApiKey>",
    "<secret><![CDATA[§]]></secret>", '<db user="a" password="§"/>', '<add key="ApiKey" value="§"/>',
    '<property name="password">§</property>', "<key>password</key>\n<string>§</string>",
    '<input name="password" type="hidden" value="§">', "- name: DB_PASSWORD\n  value: §",
    'saw {"name": "DB_PASSWORD", "value": "§"}', "[('X-Api-Key', '§')]", "{'token': '§'}",
    'saw {"credentials": {"value": "§"}} there', '{"access_token": "§', '{"token": "§", "token": ""}',
    "https://a.example/?key=§", "https://a.example/?a=1&amp;sig=§&b=2", "https://a.example/#access_token=§",
    "https://a.example/cb?code=§", "https://a.example/?X-Amz-Signature=§", "to=a%3Ftoken%3D§%26b%3D1",
    "grant_type=a&client_secret=§&b=1", "https://§@git.example/a.git", "https://§:x-oauth-basic@a.example",
    "postgres://app:§@db/main", "redis://:§@cache:6379", "app:§@tcp(db:3306)/main", "jdbc:oracle:thin:app/§@db",
    "Server=db;User Id=sa;Password=§;", "Driver=a;Pwd={§};", "AccountName=a;AccountKey=§==;Suffix=b",
    "host=db password=§ user=a", "CREATE USER a IDENTIFIED BY '§'", "ALTER ROLE a PASSWORD '§'",
    "My password is §.", "The API key is §, thanks", "Incorrect API key provided: §", "**Password:** §",
    "the password for the database is §", "| password | § |", "user,password\nkim,§\nlee,other1",
    "| User | API key |\n|---|---|\n| kim | § |", "api_key\t§", "&quot;password&quot;:&quot;§&quot;",
    "https://hooks.slack.com/services/T01/B02/§", "https://api.telegram.org/bot123456789:AA§/getMe",
    "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4\n\n§\n-----END RSA PRIVATE KEY-----",
    "-----BEGIN PGP PRIVATE KEY BLOCK-----\n§", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.§",
    'get(url, auth=("kim", "§"))', 'process.env.API_KEY || "§"', 'const API_KEY: &str = "§";',
    "https://a.example/?appid=§", 'password = \n"§"', "API key - §", "API Key (prod): §", "Password:\n§",
    '<property value="§" name="password"/>', "- value: §\n  name: DB_PASSWORD", "&lt;password&gt;§&lt;/password&gt;",
    'name="password"\r\n\r\n§\r\n', 'variable "db_password" {\n  default = "§"\n}', "password%22%3A%22§%22",
    "GITHUB_PAT=§", "STRIPE_KEY_LIVE=§", "kim:§@db.example:5432/main", "API key:\n```\n§\n```",
]
STRUCTURED = [
    {"kind": "Secret", "data": {"a": "§"}}, {"loc": ["body", "password"], "input": "§"},
    {"selector": "#password", "text": "§"}, [["DB_PASSWORD", "§", "prod"]],
    {"apiKey": "§"}, {"DB_PASS": "§"}, {"stripe_key": "§"}, {"key": "§"}, {"tokens": ["§"]},
    {"api_key_2": "§"}, {"credentials": {"a": ["§"]}}, [{"name": "DB_PASSWORD", "value": "§"}],
    {"ParameterValue": "§", "ParameterKey": "DbPassword"}, {"Type": "SecureString", "Value": "§"},
    {"sensitive": True, "value": "§"}, [["Accept", "*/*"], ["Authorization", "§"]],
    ["login", "--password", "§"], [["user", "password"], ["kim", "§"]],
    {"columns": ["user", "password"], "rows": [["kim", "§"]]}, {"ghp_§": 1},
]
READABLE = [
    "Order ORD-48210 was shipped on 2026-03-04.", "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "sha256:" + "9f86d081884c7d65" * 4, str(uuid.UUID(int=3**80)), "re_3MqLiJLkdIwHu7ix0OXBfTRC",
    "Reset the password for order ORD-48210.", "Invalid token: expired or revoked", "The token is valid.",
    "Password: must be at least 8 characters", "Your password was changed on 2026-03-04.",
    "The key to good bread is time.", "Basic authentication is deprecated.", "the bearer of bad news",
    "hf_hub_download_with_retries", "npm_config_registry_mirror_url", "task-9fceb02d0ae598e95dc970b7",
    "https://jira.example/?key=PROJ-123&page_token=CiAKGjBpNDd2Nmp2Zml2cXRw", "https://a.example:8080/@kim",
    "git@github.com:team/app.git", "max_tokens=512", "password=${DB_PASSWORD}", "token = get_token()",
    "Send the user name, password, address\nand nothing else.", "docker run -u 1000:1000 -p 8080:80 app",
    {"key": "9fceb02d0ae598e95dc970b74767f19372d61af8"}, {"key": "photos/2026/IMG_0042aB.jpg"},
    {"idempotency_key": "a81Xk29Lq0Zm55Tt7Rw3"}, {"session_id": str(uuid.UUID(int=7**45))},
    {"required": ["password", "email"]}, {"name": "Secret garden tour", "value": 40},
    {"total_tokens": 1200, "token_type": "bearer", "author": "Kim", "passed": 12, "code": "E_42"},
    "Fix the password reset\n9fceb02d0ae598e95dc970b74767f19372d61af8 Add tests", "Password:\nEmail:\n",
    "The token was refused, request id: a81Xk29Lq0Zm55Tt7Rw3", "Reset the password of cus_NffrFeUfNV2Hib81x",
    "Rotate the API key in commit 9fceb02d0ae598e95dc970b7", f"The password of {uuid.UUID(int=3**80)} expired",
    {"type": "token", "text": "Hi,"}, {"sensitive": True, "content": "<p>Hi!</p>"}, {"label": "Password", "text": "At least 8 characters"},
    '{ "order_id":"ORD-48210" }',
]
ASKED = {"role": "user", "content": "Please send invoice INV-2041."}
PLACES = {
    "payload": lambda planted: {"payload": {"content": planted}},
    "request": lambda planted: {"request": {"given": planted}},
    "sources": lambda planted: {"sources": [planted, "Nothing else."]},
    "JSON text": lambda planted: {"request": {"arguments": json.dumps({"given": planted})}},
    "JSON in JSON": lambda planted: {"sources": [json.dumps([json.dumps({"a": planted})]), "b c"]},
    "failed schema": lambda planted: {"payload": {"n": planted}, "schema": dict[str, int]},
    "an error": lambda planted: {"payload": {"error": planted}},
    "a call": lambda planted: {"payload": {"text": planted}, "kind": "call", "conversation": [ASKED]},
    "a user's message": lambda planted: {"kind": "reply", "conversation": [{"role": "user", "content": as_text(planted)}]},
    "a tool's message": lambda planted: {"kind": "reply", "conversation": exchange({}, planted)},
    "an earlier call": lambda planted: {"kind": "reply", "conversation": exchange({"given": planted}, "Done.")},
}
# fmt: on


def as_text(value):
    return value if isinstance(value, str) else json.dumps(value)


def exchange(arguments, result):
    call = {"id": "c1", "function": {"name": "look_up", "arguments": json.dumps(arguments)}}
    answer = {"role": "tool", "tool_call_id": "c1", "content": as_text(result)}
    return [ASKED, {"role": "assistant", "tool_calls": [call]}, answer]


def secret_for(seed, length=None):
    pick = random.Random(str(seed))
    rest = pick.choices(
        string.ascii_letters + string.digits, k=(length or pick.randint(20, 60)) - 3
    )
    return "q7L" + "".join(rest)


def plant(spelling, secret):
    return json.loads(json.dumps(spelling, ensure_ascii=False).replace("§", secret))


def pieces_in(text, secret, size=6):
    pieces = (secret[at : at + size].lower() for at in range(len(secret) - size + 1))
    return list(filter(text.lower().__contains__, pieces))


def cleaned(value, paths=(), known=()):
    return Redactor([value], paths, frozenset(), known).data(value)


@pytest.mark.parametrize("spelling", NAMED + STRUCTURED, ids=str)
def test_no_spelling_in_any_place_reaches_the_log_a_verdict_or_a_grader(spelling):
    grader = ScriptedGrader(then=0.1)
    dog = Watchdog(grader, record="all")
    for place, arrange in PLACES.items():
        if place == "a tool's message" and str(spelling).count('"token"') > 1:
            # The reader of messages keeps the last of a repeated key, so the first is never seen.
            continue
        secret = secret_for((spelling, place))
        options = {
            "payload": f"It went out with {secret} today.",
            **arrange(plant(spelling, secret)),
        }
        verdict = dog.check("e", **options)
        assert not pieces_in(f"{log_text()}{verdict!r}{grader.handoffs!r}", secret), place


def everything_stored():
    files = filter(Path.is_file, Path(".watchdog").rglob("*"))
    return "".join(path.read_bytes().decode(errors="replace") for path in files)


@pytest.mark.parametrize("spelling", NAMED + STRUCTURED, ids=str)
def test_no_spelling_reaches_the_store_of_actions_a_sink_or_a_warning(spelling):
    sent, told = [], []
    dog = Watchdog(ScriptedGrader(then=0.6), record="all", sink=sent.append, on_verdict=told.append)
    given, returned = (secret_for((spelling, side)) for side in ("in", "out"))

    @dog.action(once=["invoice_id"], mode="observe", conversation=[ASKED])
    def send(invoice_id, note):
        return {"note": plant(spelling, returned), "invoice_id": invoice_id, "with": given}

    for _ in range(2):
        send("INV-2041", plant(spelling, given))
    assert dog.check("e", {"note": plant(spelling, given)}, kind="content").warnings
    assert any("already ran" in verdict.reason for verdict in told)
    seen = f"{everything_stored()}{sent}{told}"
    assert not pieces_in(seen, given) + pieces_in(seen, returned)


@pytest.mark.parametrize("spelling", (NAMED + STRUCTURED)[::3], ids=str)
@pytest.mark.parametrize("source", ["task", "result", "request"])
def test_a_secret_from_earlier_in_a_run_is_not_echoed_later(spelling, source):
    dog = Watchdog(ScriptedGrader(0.9, then=0.1), record="all")
    secret = secret_for((spelling, source))
    parts = {"task": "Send it.", "result": "Found.", "request": "INV-2041"}
    parts[source] = plant(spelling, secret)
    with dog.run(task=as_text(parts["task"])) as run:
        dog.check(
            "read", {"text": parts["result"]}, request={"q": parts["request"]}, kind="content"
        )
        told = [
            dog.check("send", {"account_id": secret}, kind="call"),
            dog.check("answer", f"It went out with {secret} today.", kind="reply"),
            dog.check("status", {"error": f"Access denied for {secret}"}),
        ]
        run.reflect()
    assert not pieces_in(f"{everything_stored()}{told}", secret)


@pytest.mark.parametrize("wrap", [str, SecretStr])
@pytest.mark.parametrize("through", ["self", "client", "password"])
def test_a_secret_that_an_argument_holds_is_not_echoed(wrap, through):
    secret, dog = secret_for(through), Watchdog(None)

    class Service:
        @dog.guard(request=["user", "client"])
        def profile(self, user, client=None, password=None):
            return {"error": f"Access denied for {secret}"}

    service, holder = Service(), SimpleNamespace(_api_key=wrap(secret))
    service.settings = holder if through == "self" else None
    given = {"client": holder, "password": wrap(secret)}
    with pytest.raises(HandoffRejectedError, match="Access denied for") as caught:
        service.profile("kim", **{name: given[name] for name in given if name == through})
    assert not pieces_in(f"{caught.value}{log_text()}", secret)


@pytest.mark.parametrize("spelling", NAMED)
def test_redacting_twice_changes_nothing_more_and_the_text_around_is_kept(spelling):
    once = cleaned(f"Before.\n{plant(spelling, secret_for(spelling))}")
    assert once.startswith("Before.\n") and cleaned(once) == once


@pytest.mark.parametrize("prefix", " ".join(VENDORS.values()).split())
def test_a_vendors_prefix_marks_a_secret_of_any_length(prefix):
    for length, around in zip((20, 21, 37, 300), ("§", "in § now", "a%20§", "(a=§)"), strict=True):
        secret = secret_for((prefix, length), length)
        assert cleaned(around.replace("§", prefix + secret)) == around.replace("§", "[redacted]")
    assert secret not in cleaned(f"a\\n{prefix}{secret}")
    assert cleaned(prefix + "x" * 20) == "[redacted]"


@pytest.mark.parametrize(
    "spelling",
    [
        "password=§",
        "password: §",
        "a\npassword = § # b",
        "Pwd=§;a=b",
        "amqp://a:§@b/c",
        "<pwd>§</pwd>",
    ],
)
@given(st.text(string.ascii_letters + "!#$%^*+-_~@/?:|=", min_size=1, max_size=8))
def test_a_password_with_signs_goes_whole(spelling, middle):
    text = cleaned(
        spelling.replace("§", f"Zq1{middle.replace('/', '') if '@' in middle else middle}Xw9")
    )
    assert "Zq1" not in text and "Xw9" not in text


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("password: correct horse battery staple", "staple"),
        ("Log in with password: swordfish.", "swordfish"),
        ("my password is hunter2 by the way", "hunter2"),
        ("Password for kim: hunter2!", "hunter2"),
        ("Password:\nhunter2!\nThanks", "hunter2"),
        ("Your PIN is 4821.", "4821"),
        ('say "password": "two \\"quoted\\" words"', "words"),
        ("enable secret 5 $1$mERr$hx5rVt7rPNoS4wqbXKX7m0", "hx5rVt"),
    ],
)
def test_a_weak_secret_goes_too(text, secret):
    assert secret not in cleaned(text)


@pytest.mark.parametrize("value", READABLE, ids=str)
def test_what_is_no_secret_stays_readable(value):
    assert cleaned(value) == value


@pytest.mark.parametrize("others", [0, 500])
def test_an_echo_goes_however_it_is_escaped_or_cut(others):
    word, key = 'p@ss "wörd"/1', secret_for("echo", 40)
    known = [word, f"Bearer {key}", "4821", "test", *(f"other-{n}" for n in range(others))]
    for echo in (
        word.upper(),
        json.dumps(word)[1:-1],
        quote(word, safe=""),
        key,
        key[:25],
        key[9:],
    ):
        assert cleaned(f"saw {echo} there", known=known) == "saw [redacted] there"
    assert cleaned(["latest ORD-48210", 4821], known=known) == ["latest ORD-48210", "[redacted]"]


@given(st.integers(0, 50), st.integers(6, 40), st.integers(0, 200))
def test_no_piece_survives_quoting_and_clipping(start, length, padding):
    secret = secret_for("piece", 60)
    redactor = Redactor([{"token": secret}], (), frozenset(), ())
    quote = f"{'so ' * padding}{secret[start : start + length]} and {secret} {'on ' * padding}"
    assert not pieces_in(redactor.quoted(quote, 160), secret, size=8)


@pytest.mark.parametrize("path", ["user.email", "email", "$.arguments.user.email", "$.user.email"])
@pytest.mark.parametrize("write", [json.dumps, repr, lambda data: f"Sent {json.dumps(data)}."])
def test_a_path_reaches_into_text(path, write):
    text = cleaned({"arguments": write({"user": {"email": "kim@mail.example", "id": 7}})}, [path])
    assert "kim@" not in text["arguments"] and "7" in text["arguments"]


def test_secrets_are_found_among_arguments_without_running_their_code():
    class Client:
        def __init__(self):
            self._api_key, self.again = "in-a-client", self

        def __getattr__(self, name):
            raise AssertionError(name)

    deps = SimpleNamespace(deps={"key": SecretStr("wrapped"), "url": "postgres://a:in-a-url@db/x"})
    arguments = {"self": Client(), "ctx": deps, "otp": 739146, "user": "kim", "rows": [[0] * 9**6]}
    assert secrets_among(arguments) == {"in-a-client", "wrapped", "in-a-url", "739146"}


CORPUS = json.loads(Path(__file__).with_name("secret_spellings.json").read_text("utf-8"))
KINDS = {
    "§": [secret_for("corpus")],
    "¶": ["Tulip-Gate7", "S3cr3t!pw", "Winter2026!", "blue_Falcon88"],
    "¤": ["marmalade"],
    "№": ["739146"],
    "¦": [uuid.UUID(int=3**80).hex],
}


@pytest.mark.parametrize("spelling", CORPUS["secret"], ids=ascii)
def test_a_secret_of_each_kind_goes_from_its_spelling(spelling):
    written = json.dumps(spelling, ensure_ascii=False)
    (mark,) = (mark for mark in KINDS if mark in written)
    for secret in KINDS[mark]:
        assert not pieces_in(str(cleaned(json.loads(written.replace(mark, secret)))), secret, 5)


def test_harmless_text_near_a_name_stays_readable():
    assert [value for value in CORPUS["harmless"] if cleaned(value) != value] == []


@pytest.mark.parametrize(
    "command",
    [
        ["curl", "-u", "kim:§", "https://a.example"],
        ["mysql", "-u", "root", "-p§"],
        ["mongosh", "-u", "app", "-p", "§", "--quiet"],
        ["tool", "--password", "two words §"],
        ["sh", "-c", "curl -u kim:§ https://a.example"],
    ],
    ids=str,
)
@pytest.mark.parametrize(
    "hold", [list, tuple, repr, lambda command: subprocess.CalledProcessError(1, command)]
)
def test_a_command_is_read_as_a_list_and_in_an_exception(command, hold):
    held = hold(plant(command, "Tulip-Gate7"))
    verdict = Watchdog(None, record="all").check("shell", {"ran": held})
    assert "Tulip" not in f"{verdict}{log_text()}" and command[0] in log_text()


MAIL = "kim@mail.example"


@pytest.mark.parametrize("path", ["email", "$..email", "rows.email", "$.rows[*].email"])
@pytest.mark.parametrize(
    "table",
    [
        {"columns": ["id", "email"], "rows": [[71, MAIL]]},
        {"rows": [[71, MAIL]], "fields": [{"name": "id"}, {"name": "email"}]},
        {"description": [["id", None], ["Email", None]], "rows": [[71, MAIL]]},
        {"schema": {"fields": [{"name": "id"}, {"name": "email"}]}, "rows": [[71, MAIL]]},
        {"rows": [["id", "email"], [71, MAIL]]},
        {"rows": f"email,id\n{MAIL},71"},
        {"rows": f"| id | Email |\n|---|---|\n| 71 | {MAIL} |"},
        {"rows": f"<tr><th>id</th><th>email</th></tr><tr><td>71</td><td>{MAIL}</td></tr>"},
        {"rows": f"INSERT INTO users (id, email) VALUES (71, '{MAIL}')"},
    ],
    ids=str,
)
def test_a_path_hides_the_column_of_a_table(table, path):
    text = str(cleaned(table, [path]))
    assert MAIL not in text and "71" in text


HIDDEN = {"type": "string", "writeOnly": True}


@pytest.mark.parametrize(
    "login",
    [
        {"properties": {"words": HIDDEN}},
        {"allOf": [{"properties": {"words": {"oneOf": [HIDDEN, {"type": "null"}]}}}]},
        {"properties": {"words": {"$ref": "#/definitions/hidden"}, "next": {"$ref": "#"}}},
        {"additionalProperties": HIDDEN},
    ],
    ids=str,
)
def test_write_only_holds_at_any_depth(login):
    schema = {
        "properties": {"logins": {"items": login}},
        "definitions": {"hidden": HIDDEN},
        "required": ["absent"],
    }
    Watchdog(None).check("e", {"user": "kim", "logins": [{"words": "Aunt May"}]}, schema=schema)
    assert "kim" in log_text() and "Aunt May" not in log_text()


class Account(BaseModel):
    user: str
    aunt: str = Field(exclude=True, alias="auntsName", max_length=8)


@dataclass
class Member:
    user: str
    aunt: str = Field(exclude=True)


def test_an_excluded_field_is_hidden_in_the_data_that_was_meant_for_it():
    verdict = Watchdog(None).check("e", {"user": "kim", "auntsName": "Philippa X"}, schema=Account)
    assert verdict.outcome == "reject" and "Philippa" not in f"{verdict}{log_text()}"


@pytest.mark.parametrize(
    "result",
    [
        [Account(user="kim", auntsName="Philippa")],
        Member("kim", "Philippa"),
        b'{"access_token": "Philippa"}',
        {"file": "password=Philippa".encode("utf-16")},
        (("user", "password"), ("kim", "Philippa")),
    ],
    ids=ascii,
)
def test_a_result_that_holds_a_secret_in_any_form_is_not_stored(result):
    @Watchdog(None, record="all").action(once=["user"], mode="observe")
    def open_account(user):
        return result

    assert open_account("kim") is result
    stored = everything_stored()
    assert "it holds a secret" in stored and "Philippa" not in stored


PATIENT = {"patient_id": "PAT-4821093", "balance": 5218.4}
CALLS = [{"patient_id": "PAT-4821039"}, {"balance": 5281.4}]


@pytest.mark.parametrize("arguments", CALLS, ids=str)
@pytest.mark.parametrize("hiding", [{"record": "none"}, {"redact": list(PATIENT)}], ids=str)
@pytest.mark.parametrize("is_a_run", [True, False])
def test_a_later_step_logs_nothing_that_an_earlier_one_hid(arguments, hiding, is_a_run):
    dog = Watchdog(None, record="all")
    given = {"conversation": exchange({"name": "Kim"}, PATIENT)} if not is_a_run else {}

    @dog.guard(**hiding)
    def look_up(name):
        return PATIENT

    with dog.run(task="Bill Kim.") if is_a_run else nullcontext():
        look_up("Kim")
        verdict = dog.check("bill", arguments, kind="call", **given)
        rule = Rule("last.look_up.result.balance < 10.0 && last.look_up.result.patient_id == ''")
        assert dog.check("bill", {}, kind="call", rules=[rule], **given).outcome == "reject"
    assert verdict.findings or verdict.warnings
    assert not re.search("4821093|5,?218", log_text())
    assert str(*arguments.values()) in log_text()
    if "redact" in hiding:
        assert not re.search("4821093|5,?218", repr(verdict))


def test_an_earlier_steps_line_loses_what_a_later_step_shows_to_be_a_secret():
    dog, secret = Watchdog(None), "Tulip-Gate7"
    with dog.run(task="Log in as kim.") as outer:
        dog.check("read", {"entry": "shop/kim", "text": secret}, kind="content")
        with dog.run(task="Open the shop."):
            dog.check("log_in", {"error": "The account is locked"}, request={"password": secret})
        told = f"{outer.blame()}{outer.reflect()}"
    assert "shop/kim" in log_text() and secret not in f"{everything_stored()}{told}"


def test_write_only_holds_in_a_tools_parameters():
    parameters = {"type": "object", "properties": {"words": HIDDEN}}
    found = Offer(Edge("e", {"kind": "call"}), {"words": "Aunt May"}, Request(), None)
    found.parameters = parameters
    Watchdog(None, record="all")._gate.judge(found)
    assert "words" in log_text() and "Aunt May" not in log_text()


def seconds(value, paths=()):
    """`timeit` turns the collector off, whose pauses depend on what other tests left behind."""
    return timeit.timeit(lambda: cleaned(value, paths), timer=time.process_time, number=1)


def test_time_is_linear_in_the_number_of_secrets():
    def rows(count):
        return [
            {"email": f"{secret_for(n, 9)}@a.example", "bio": f"Hi {n} " * 20} for n in range(count)
        ]

    assert seconds(rows(3000), ["email"]) < 15 * seconds(rows(300), ["email"]) + 0.1
    assert "@" not in str(cleaned([rows(3000), str(rows(3000)).replace("email", "to")], ["email"]))


# fmt: off
REPEATED = [
    "sk-", "eyJ", "key", "key=", "key ", 'key="', "key=“", "key=[", "token: ", "token [", "<token>",
    "://a:", ":a@", "a,pin\n", "pin:\n ", "Cookie: ", " -u ", "mysql -", "token,", "Bearer ", "token(",
    "BEGIN PRIVATE KEY-----", "a,pin,pin\nb,c,d\n", "'", "key:{'", "password is ", "token ‘",
    "secret a ", "%3D", "\\", "pin (a) values (", "login ", "password for ", " -p a", "echo ", "auth(a,", "value=a name=token ", "a:bbbbbbb@",
]
# fmt: on


@pytest.mark.parametrize("piece", REPEATED)
def test_time_is_linear_in_the_length_of_text(piece):
    short, long = (piece * (length // len(piece)) for length in (4000, 40_000))
    assert seconds(long) < 15 * seconds(short) + 0.2


def test_a_long_run_keeps_its_first_and_latest_secrets(monkeypatch):
    monkeypatch.setattr("handoff_watchdog.runs.memory.MOST_SECRETS", 8)
    dog = Watchdog(None)
    with dog.run("Sign everyone in.") as run:
        for number in range(10, 40):
            dog.check("sign_in", {"password": f"tulip-{number}"})
        reason = dog.check("query", {"error": "tulip-10 and tulip-39 were refused"}).reason
    assert len(run.memory.withheld.echoes.secrets) <= 8
    assert "were refused" in reason and "tulip" not in reason


@pytest.mark.parametrize("number", ["4111111111111111", "5555 5555 5555 4444", 378282246310005])
def test_a_card_number_goes_under_any_name(number):
    assert cleaned({"ref": number, "note": f"use {number}."}) == {
        "ref": "[redacted]",
        "note": "use [redacted].",
    }


def test_write_only_holds_in_a_model_that_no_annotation_names():
    class Login(BaseModel):
        words: str = Field(json_schema_extra={"writeOnly": True})

    echo = Watchdog(None, record="all").action(once=["user"], mode="observe")(lambda user, of: of)
    with pytest.warns(Warning, match="no conversation"):
        echo("kim", [Login(words="Aunt May")])
    assert "kim" in log_text() and "Aunt May" not in str(everything_stored())


def test_a_rules_error_does_not_bring_an_unrecorded_result_into_the_log():
    dog, rule = Watchdog(None), Rule(lambda call: int(call.last.chart.result.note) > 0)
    with dog.run("Treat the patient."):
        dog.check("chart", {"note": "insomnia"}, record="none")
        assert "insomnia" in dog.check("dose", {"mg": 5}, kind="call", rules=rule).reason
    assert "ValueError" in log_text() and "insomnia" not in log_text()
