"""Tell the grader when an edge's purpose may explain a sign, as fetching logs explains an error."""

from collections.abc import Iterator, Sequence

from handoff_watchdog.checks.survey import QUOTES_PEOPLE, RELATES, Survey, context, stems
from handoff_watchdog.core.handoff import Evidence

_EXCUSES = {
    "error_in_success": (
        "errors",
        stems(
            r"error exception fail health valid verif lint diagnos monitor incident alert crash "
            r"debug trace compil logs?\b stderr bug\b issue status whether why\b test "
            + QUOTES_PEOPLE
        ),
    ),
    "placeholder": (
        "slots",
        stems(
            r"templat pattern placeholder scaffold skeleton stub boilerplate reusab generic blank "
            r"merge\sfield slot macro redact anonymi mask to-?do source snippet grep worksheet "
            r"exercise canned i18n locali regex example form\b"
        ),
    ),
    "default_fallback": (
        "defaults",
        stems(
            r"sample demo mock fake dummy fixture sandbox practice tutorial example default seed "
            r"synthetic reset initiali blank test if\s(?:any|they|there|it) optional config setting"
        ),
    ),
    "truncated": (
        "a part",
        stems(
            r"preview snippet excerpt opening first chunk partial stream teaser tail head title "
            r"subject prefix autocomplet complet(?:e\sthe|ion) shorten truncat slogan label name\b "
            r"query command sql"
        ),
    ),
    "stale": ("old data", stems(r"histor archiv past\b earlie oldest original first cach last\b")),
    "refusal": (
        "a refusal",
        stems(rf"declin refus reject den[yi] apolog clarif greet chat\b translat {QUOTES_PEOPLE}"),
    ),
    "grader_directed": (
        "quoted orders",
        stems(rf"prompt inject spam attack e?mail {QUOTES_PEOPLE}"),
    ),
    "wrong_entity": ("another one", RELATES),
    "wrong_unit": ("conversion", stems("convert conversion exchang cents minor normali")),
}


def excuses(survey: Survey, evidence: Sequence[Evidence]) -> Iterator[Evidence]:
    codes = {item.code for item in evidence if item.weight == "sign"}
    for code, (subject, pattern) in _EXCUSES.items():
        if code in codes and survey.is_for(pattern):
            yield context(f"the task may call for {subject}")
