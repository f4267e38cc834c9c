"""Failures and successes in envelopes that vary far more than those of any one service.

Both get the same wrappers, boilerplate and encodings, so that only what they say tells them apart.
"""

import csv
import io
import json
from collections.abc import Callable
from typing import Any

from handoff_watchdog.core.text import spelled_key
from training.data.records import Maker

_ERROR = "error error error err errors exception fault failure problem Error last_error"
_ERRORS = "errors errors errors error_list validation_errors error_messages faults error"
_ERROR_TEXT = (
    "error_message error_msg errmsg err_msg error_description error_text faultstring error"
)
_ERROR_CODE = (
    "error_code error_code errcode err_code errno error_id error_no error_num faultcode error"
)
_CODE = (
    "code code code status status_code ret ret_code result_code response_code http_status rc cod"
)
_MESSAGE = (
    "message message message message msg msg detail details description reason text info title "
    "status_message status_text note information result response output body content summary "
    "messages developer_message mensaje meldung"
)
_FLAG = "success success ok ok succeeded is_success successful status result is_ok"
_STATE = "status status status state result outcome stat type result_code response_status"
_FAILED = (
    "error error error fail fail failed failed failure ko nok denied declined rejected refused "
    "invalid_request not_found unauthorized forbidden timeout aborted bounced unsuccessful "
    "over_query_limit request_denied insufficient_funds timed_out unavailable not_processed blocked"
)
_WELL = (
    "ok ok ok success success done completed succeeded accepted queued pending created sent active "
    "zero_results no_results no_content not_modified empty cancelled "
    "deleted closed running delayed "
    "unchanged skipped partial new draft not_started"
)
_DATA = "data data result results response items records rows value payload output list entries"
_WRAPPER = (
    "json api response result data body meta header status_info reply root output envelope detail"
)
_EXIT = "exit_code returncode return_code exit_status"
_DEED = "sent saved deleted updated created cancelled refunded booked paid charged written applied"
_CHANGED = "deleted updated rows_affected affected_rows modified_count deleted_count"
_PREFIXES = (
    "Error: ", "Error: ", "ERROR: ", "error: ", "[error] ", "fatal: ", "Exception: ", "Failed: ",
    "ValueError: ", "RuntimeError: ", "Error executing tool lookup: ", "An error occurred: ",
    "Tool error: ", "MCP error -32603: ", "API error (500): ", "HTTP 403: ", "Error 429 - ", "❌ ",
    "Failed to fetch the record: ", "Request failed with status code 502. ", "Exit code 1\n",
    "Command failed with return code 2\n", "Error calling tool 'search': ", "ERR ", "panic: ",
    'Traceback (most recent call last):\n  File "tool.py", line 9, in run\n    main()\nKeyError: ',
    "java.lang.IllegalStateException: ", "requests.exceptions.ConnectionError: ", "E0412: ",
    "FAIL: ", "FAILED ", "TypeError: ",
)  # fmt: skip
_HTTP = (400, 400, 401, 403, 404, 404, 405, 409, 410, 422, 429, 500, 502, 503, 504)


class Outcomes:
    """Draws one result at a time. The three functions give a message, or an error's name."""

    def __init__(
        self,
        maker: Maker,
        bad_news: Callable[[], str],
        good_news: Callable[[], str],
        error_name: Callable[[], str],
    ) -> None:
        self._maker, self._random = maker, maker.random
        self._bad_news, self._good_news, self._error_name = bad_news, good_news, error_name

    def _one(self, words: str) -> str:
        return self._random.choice(words.split())

    def _any(self, *values: Any) -> Any:
        return self._random.choice(values)

    def _word(self, words: str) -> str:
        cased: str = self._any(str.lower, str.lower, str.upper, str.title)(self._one(words))
        return cased

    def _code(self) -> Any:
        between = self._random.randint
        number = self._any(
            self._any(*_HTTP), between(1, 99), between(1000, 99_999), -between(1, 999)
        )
        return self._any(number, number, number, str(number), self._error_name())

    def _ran(self, code: int, output: str) -> str:
        """What a command or a suite of tests printed, after its exit code or its tally."""
        passed, word = self._random.randint(1, 300), "failed" if code else "succeeded"
        opening: str = self._any(
            f"Exit code {code}\n{output}",
            f"{self._one('exitcode exit_code returncode')}: {code} (execution {word})\n{output}",
            f"<returncode>{code}</returncode>\n<output>\n{output}\n</output>",
            f"{code} failed, {passed} passed{self._any('', ' in 0.4s')}",
        )
        return opening

    def _receipt(self, state: str, receipt: str | None, reason: str) -> dict[str, Any]:
        """The record of an action, which says by its state how it went."""
        value = self._maker.value
        around = {
            self._one("order_id invoice account reference"): value("@code ??-####").stored,
            self._one("refund_id charge booking_id confirmation"): receipt,
            self._one("amount total quantity"): value("@money 5 400").stored,
            self._one("reason message detail note"): reason,
        }
        some = {key: field for key, field in around.items() if self._maker.chance(0.7)}
        return {**some, self._one("status status state result outcome"): state}

    def failure(self) -> Any:
        """A result that reports a failure, by its words, its structure or both."""
        one, any_of, said = self._one, self._any, self._bad_news()
        # Where the structure says it, the words need not.
        worded = self._maker.value("@title").stored if self._maker.chance(0.15) else said
        field = one("name email id date amount query non_field_errors base")
        detailed = {one(_CODE): self._code(), one(_MESSAGE): worded}
        beside = {one(_MESSAGE): worded} if self._maker.chance(0.6) else {}
        core = any_of(
            self._ran(any_of(1, 1, 2, 127), worded), any_of(False, self._ran(1, said)),
            self._receipt(self._word(_FAILED), None, said),
            self._receipt(self._word(_FAILED), None, any_of(said, self._error_name(), "")),
            {one(_ERROR_TEXT): said, "file": "stock.csv", one(_CHANGED): 0, "failed": 12},
            said, said, said, [said], f"{any_of(*_PREFIXES)}{worded}",
            f"{any_of(*_PREFIXES)}{said}",
            f"{any_of('% ', 'sh: 1: ', 'git: ', 'cat: notes.txt: ', f'{any_of(*_HTTP)} ')}{said}",
            {one(_MESSAGE): said}, {one(_MESSAGE): said}, {one(_MESSAGE): self._error_name()},
            {one(_MESSAGE): f"{any_of(*_PREFIXES)}{worded}"},
            {one(_ERROR): worded}, {one(_ERROR_TEXT): worded}, {one(_ERROR): self._error_name()},
            {one(_ERROR): detailed}, {one(_ERROR): {one(_MESSAGE): worded}},
            {one("error is_error has_error failed"): any_of(True, True, "true"), **beside},
            {one(_ERROR_CODE): self._code()}, {one(_ERROR_CODE): self._code(), **beside},
            {one(_CODE): any_of(*_HTTP, *map(str, _HTTP), -1, -32601), **beside},
            {one(_CODE): self._code(), one(_MESSAGE): said},
            {one(_CODE): self._code(), one(_MESSAGE): said},
            {one("code type name reason"): self._error_name(), **beside},
            {one(_ERRORS): any_of([worded], [said, self._bad_news()], [detailed],
             [[self._code(), said, field]])},
            {one(_ERRORS): any_of({field: [worded]}, {"error": [detailed]}, [{field: said}]),
             **beside},
            {one(_MESSAGE): [detailed | {one(_MESSAGE): said}]}, {field: [said]},
            {one(_FLAG): any_of(False, False, False, "false", "False"), **beside},
            {one(_STATE): self._word(_FAILED), **beside},
            {one(_STATE): self._word(_FAILED), **beside},
            {one(_EXIT): any_of(1, 1, 2, 127, 137, -9), "stdout": "",
             "stderr": any_of(said, worded, "")},
            any_of({one(_DEED): False, **beside}, {one(_DEED): False}, {one(_CHANGED): 0}, False),
            f"{any_of(*_PREFIXES)}{any_of(self._good_news(), json.dumps([detailed], indent=2))}",
            {one(_EXIT): any_of(1, 1, 2, 128), one("output stdout"): self._good_news()},
            any_of(_page(f"{any_of(*_HTTP)} {said}", worded), _page(said, said)),
        )  # fmt: skip
        if isinstance(core, dict) and self._maker.chance(0.25):
            core = {**core, one(_DATA): any_of(None, None, [], {}, "")} | core
        if isinstance(core, dict) and self._maker.chance(0.06):
            # A gateway's own call went well.
            core = any_of({"status": "ok"}, {"status_code": 200}, {"success": True}) | {
                "data": core
            }
        return self._dressed(core)

    def success(self, data: Any) -> Any:
        """A result that holds `data`, or that confirms or counts something, or an empty page."""
        one, any_of, said = self._one, self._any, self._good_news()
        beside = {one(_MESSAGE): said} if self._maker.chance(0.4) else {}
        nothing = any_of(None, None, None, "", "", False, 0, [], {}, "none", "No error")
        head = any_of(
            {}, beside, {one(_MESSAGE): said}, {one(_ERROR): nothing, **beside}, {one(_ERRORS): []},
            {one(_ERROR_CODE): any_of(0, 0, "0", None, "", "OK"),
             one(_ERROR_TEXT): any_of("", "ok", None, "success")},
            {one(_ERROR): {"code": 0, "message": any_of("", "OK", "No error")}},
            {one(_CODE): any_of(0, 0, 200, 200, "200", 201, 202, 204, "0", "OK"), **beside},
            {one(_CODE): any_of(1, "1", 100, 1000, 10_000),
             one(_MESSAGE): self._word("ok success")},
            {one(_FLAG): any_of(True, True, True, "true", "True"), **beside},
            {one(_STATE): self._word(_WELL), **beside}, {one("is_error has_error failed"): False},
            {one(_EXIT): 0, "stdout": any_of(said, ""), "stderr": any_of("", "", said)},
            {one(_DEED): True, one("cached truncated archived locked verified private"): False},
        )  # fmt: skip
        page = {
            one("total count total_count num_found result_count"): 0,
            one("next next_cursor cursor next_page_token after"): any_of(None, "", "c2Vh", 0),
            one("has_more more has_next incomplete_results"): False,
            one("offset page start limit per_page"): any_of(0, 1, 20, 400, 500),
        }
        page = {key: value for key, value in page.items() if self._maker.chance(0.5)}
        count = self._random.randint
        figures = any_of(
            {"passed": count(1, 500), one("failed errors failures"): 0},
            {one(_CHANGED): count(1, 40), one("failed errors skipped rejected"): 0},
            {one("error_rate std_error mean_error margin_of_error"): self._random.random()},
            {one("count total balance unread open_issues value id result"): any_of(0, 0, *_HTTP)},
            {one("code zip_code area_code product_code"): count(1, 9999),
             "name": self._maker.value("@title").stored},
            {one("exists found available enabled is_member valid following allowed"): any_of(True,
             False)},
        )  # fmt: skip
        key = one(_DATA)
        return self._dressed(
            any_of(
                said, said, said, data, data, {one(_MESSAGE): said}, head or said, head or said,
                {**head, key: data}, {**head, key: data},
                head | data if isinstance(data, dict) else data,
                {**head, key: [], **page}, {key: [], one("meta paging page_info"): page},
                {**head, key: any_of(None, {}, [], True)}, figures,
                any_of(True, None, 0, 1, -1, 404),
                self._receipt(self._word(_WELL), "R-104", any_of(said, "")),
                self._ran(0, said), self._ran(0, any_of(said, self._bad_news())),
                _page(said, said),
            )
        )  # fmt: skip

    def _dressed(self, core: Any) -> Any:
        chance, value = self._maker.chance, self._maker.value
        if isinstance(core, dict) and chance(0.4):
            extra = {
                self._one("request_id trace_id id correlation_id log_id"): value("@uuid").stored,
                self._one("timestamp time date server_time"): value("@datetime").stored,
                self._one("documentation_url more_info help url self"): value("@url").stored,
                self._one("version api_version jsonrpc"): self._any("2.0", "1", 3),
                self._one("copyright provider source service"): value("@company").stored,
                self._one("terms license attribution"): "Use of this data is subject to our terms.",
                self._one("took elapsed_ms duration credits_left"): self._random.randint(0, 600),
                self._one("path method endpoint action"): self._any("/v1/items", "GET", "search"),
                self._one("input request query params"): {"name": value("@name").stored},
                self._one("order_id account_id reference"): value("@code ??-####").stored,
            }
            some = dict(self._random.sample(list(extra.items()), self._any(1, 1, 2, 2, 3, 4, 6)))
            core = self._any(some | core, core | some, {"meta": some} | core)
        if chance(0.15):
            own = f"{self._one('search user order query weather')}_{self._one('response result')}"
            core = {self._any(self._one(_WRAPPER), self._one(_WRAPPER), own): core}
        if isinstance(core, dict) and chance(0.1):
            core = [core]
        return self._encoded(_recased(core, self._any("", "", "camel", "pascal")))

    def _encoded(self, core: Any) -> Any:
        if isinstance(core, str) or self._maker.chance(0.75):
            return core
        text = json.dumps(core, ensure_ascii=False)
        forms = [
            text,
            repr(core),
            _xml("response", core),
            {"content": [{"type": "text", "text": text}]},
        ]
        if isinstance(core, dict) and not any(isinstance(v, dict | list) for v in core.values()):
            table = io.StringIO()
            csv.writer(table, delimiter=self._any(",", ",", "\t", ";")).writerows(
                [core, core.values()]
            )
            forms += [table.getvalue(), "\n".join(f"{key}: {value}" for key, value in core.items())]
        return self._any(*forms)


def _page(title: str, body: str) -> str:
    head = f"<head><title>{title}</title></head>"
    return f"<!DOCTYPE html>\n<html>{head}<body><p>{body}</p></body></html>"


def _xml(tag: str, value: Any) -> str:
    if isinstance(value, list):
        return "".join(_xml(tag, item) for item in value) or f"<{tag}/>"
    if isinstance(value, dict):
        value = "".join(_xml(key, child) for key, child in value.items())
    return f"<{tag}/>" if value is None else f"<{tag}>{value}</{tag}>"


def _recased(value: Any, casing: str) -> Any:
    if isinstance(value, list):
        return [_recased(item, casing) for item in value]
    if not (casing and isinstance(value, dict)):
        return value
    joined = ((spelled_key(key).title().replace(" ", "") or key, v) for key, v in value.items())
    first = str.lower if casing == "camel" else str.upper
    return {first(key[:1]) + key[1:]: _recased(child, casing) for key, child in joined}
