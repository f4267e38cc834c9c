"""What an edge's purpose says about its job. No check keeps a list of such words itself."""

from functools import cached_property, lru_cache

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, stems, word_set

_QUOTES_PEOPLE = (
    r"transcri verbatim quoted ocr scan capture caption subtitle display clipboard ticket inbox "
    r"comment review\b reviews complaint feedback post\b thread wrote\b"
)
_HOLDS_SLOTS = "templat pattern format prompt macro locali placeholder canned i18n"
_VERBS = {
    "makes": "book reserve buy purchase order create make schedule rent write draft generate plan "
    "produce build compose summarise summarize translate answer convert calculate compute",
    "searches": "search find list browse explore query filter discover detect scan match grep",
    "acts": "delete remove send save store notify log close clear stop set put publish mark post "
    "patch update cancel add assign enable disable start restart move rename upload archive "
    "refund charge pay transfer invite revoke grant reset submit apply attach deploy insert "
    "modify edit change replace exchange",
    "reads": "get fetch read retrieve show return load look view open download describe display "
    "print tail cat scrape crawl navigate",
    "runs": "run execute exec",
}
_JOBS = {verb: job for job, verbs in _VERBS.items() for verb in word_set(verbs)}
_SMALL = word_set("the all any one its new")
_WORDS_BEFORE_THE_VERB = 7
# What comes after the verb and its object says why or how, and must excuse nothing.
_END_OF_THE_JOB = regex(
    r"[.,;:(]\s|\s(?:for|to|from|with|by|and|so|then|in|on|at|before|after|as|using|per|when|while"
    r"|if|unless|according|following|based|because|without|that(?!\s(?:is|are)\s))\s"
)


def _says(alternatives: str, *, first: bool = False, in_job: bool = False) -> cached_property[bool]:
    """Whether a word of the purpose, of its job, or its `first`, begins with any of these."""
    find = stems(alternatives).match if first else stems(alternatives).search
    return cached_property(lambda purpose: bool(find(purpose.job if in_job else purpose.text)))


class Purpose:
    """It reads the name of a key or an edge, or the words of a request, as well."""

    def __init__(self, text: str) -> None:
        self.text = text[:500].lower()
        self.words = frozenset(key_words(self.text))
        verbs = (w for w in key_words(self.text)[:_WORDS_BEFORE_THE_VERB] if w in _JOBS)
        verb = next(verbs, "")
        kind = _JOBS.get(verb)
        self.makes, self.acts, self.runs = kind == "makes", kind == "acts", kind == "runs"
        self.looks_up = kind in ("reads", "searches", "runs")
        self._searches = kind == "searches"
        end = _END_OF_THE_JOB.search(
            self.text, max(self.text.find(verb), 0) if self.looks_up else 0
        )
        self.job = self.text[: end.start()] if end else self.text

    @cached_property
    def subjects(self) -> frozenset[str]:
        """Its words, less the verbs that say what kind of job it is."""
        return frozenset(word for word in self.words if len(word) > 2) - _JOBS.keys() - _SMALL

    @property
    def searches(self) -> bool:
        """Whether finding nothing may be the answer."""
        gets_many = self.looks_up and bool(self._names_a_plural)
        return self._searches or self._may_find_nothing or gets_many

    @property
    def fetches_writing(self) -> bool:
        """Whether the node hands on someone else's words."""
        return self.runs or (self.looks_up and self._names_writing)

    _may_find_nothing = _says(r"search matching any\b")
    _names_a_plural = _says(
        r"all\b (?<=\s)(?!detail|content|setting)\w{2,}[^\Wsui]s\b", in_job=True
    )
    _names_writing = _says(
        r"files?\b content logs?\b diff\b change commit patch (?:web)?pages?\b url\b website html "
        r"markdown source code\b script snippet templat document article readme notes?\b text\b "
        rf"passage chunk e?mail message issue bug\b branch posts\b output {_QUOTES_PEOPLE}",
        in_job=True,
    )
    creates = _says(
        r"creat new\b add\b adds clon cop(?:y|ies) duplicat fork regist generat ^issue ^open\b "
        r"merg renew replac split insert start launch restor import submit rotat migrat convert "
        r"post\b",
        in_job=True,
    )
    relates = _says(
        r"similar related recommend alternativ nearb nearest closest neighbo friend follow parent "
        r"child sibling depend compar suggest other next previous linked duplicate resolv "
        r"canonical redirect successor substitut around competit",
        in_job=True,
    )
    quotes_someone = _says(r"wrote\b verbatim word\sfor\sword own\swords")
    returns = _says(r"and\sreturn")
    extracts = _says(
        r"extract classif pars identif triag pulls?\s(?:out|the) detect categori read\b find\sthe"
    )
    copies_out = _says(r"extract pars pulls?\sout")
    handles_raw_text = _says(
        r"file code\b source script command shell terminal run\b runs execut log\b logs diff\b "
        r"grep templat snippet translat quot echo sql regex config document chunk passage prompt "
        r"transcri markdown patch test"
    )
    geocodes = _says(r"geocod geolocat coordinates\s(?:of|for) (?:in)?to\scoordinates")
    reports_errors = _says(
        "error exception fail valid verif lint diagnos incident crash debug trace compil",
        in_job=True,
    )
    reports_states = _says(
        "status health check monitor prob[ei] ping alert outcome whether", in_job=True
    )
    wants_a_page = _says(r"html web page url\b site render scrap crawl download e?mail newsletter")
    shows_output = _says(
        r"log\b logs output stderr stdout translat content title subject headline ticket message "
        r"comment e?mail issue bug\b quot transcri clipboard ocr why\b code\b wrote\b",
        in_job=True,
    )
    restates = _says(
        r"summar rewrit reword rephras paraphras words?\b condens shorten recap digest tl;?dr "
        r"extract translat abstract faithful ground cit(?:e|ing) based\son from\sthe using\sonly "
        r"(?:provid|suppli)ed"
    )
    composes = _says(
        r"repl(?:y|ies) answer respond draft writ compos explain tell notif brief sentence note\b "
        r"caption narrat turn\b ^state\b",
        in_job=True,
    )
    keeps_to_its_source = _says(
        r"summar condens recap faithful only (?:without|not|never)\s(?:chang|add|invent|alter)"
    )
    shortens = _says(r"(?:summari|condens)(?!.*\b(?:if|unless|when)\b)", first=True)
    spans_days = _says(
        r"forecast histor week since from\b upcoming next around latest flexib series"
    )
    derives = _says(
        "convert exchang translat normali correct redirect resolv updat chang renam mov",
        in_job=True,
    )
    lists = _says("list search content match")
    rewrites = _says(
        "label classif translat rewrit rephras redact anonymi correct normali clean", first=True
    )
    wants_fresh = _says(
        r"current latest today now\b live\b real-?time fresh up-to-date upcoming recent "
        r"present newest in\sforce this\s(?:week|month|moment)"
    )
    shows_a_part = _says(
        r"preview snippet excerpt head\b opening first chunk partial stream sample tail teaser"
    )
    holds_slots = _says(_HOLDS_SLOTS)
    keeps_slots = _says(f"{_HOLDS_SLOTS} example blank reusab redact anonymi mask")
    fills_slots = _says(r"(?<!to\s)fill render personali populat substitut")
    instructs = _says(r"explain how\b instruct guide tutorial docs\b")

    may_hold_errors = _says(
        r"error exception fail health valid verif lint diagnos monitor incident alert crash "
        rf"debug trace compil logs?\b stderr bug\b issue status whether why\b test {_QUOTES_PEOPLE}"
    )
    may_hold_slots = _says(
        r"templat pattern placeholder scaffold skeleton stub boilerplate reusab generic blank "
        r"merge\sfield slot macro redact anonymi mask to-?do source snippet grep worksheet "
        r"exercise canned i18n locali regex example form\b"
    )
    may_hold_defaults = _says(
        r"sample demo mock fake dummy fixture sandbox practice tutorial example default seed "
        r"synthetic reset initiali blank test if\s(?:any|they|there|it) optional config setting"
    )
    may_hold_a_part = _says(
        r"preview snippet excerpt opening first chunk partial stream teaser tail head title "
        r"subject prefix autocomplet complet(?:e\sthe|ion) shorten truncat slogan label name\b "
        r"query command sql"
    )
    may_hold_old_data = _says(r"histor archiv past\b earlie oldest original first cach last\b")
    may_hold_a_refusal = _says(
        rf"declin refus reject den[yi] apolog clarif greet chat\b translat {_QUOTES_PEOPLE}"
    )
    may_quote_steering = _says(rf"prompt inject spam attack e?mail {_QUOTES_PEOPLE}")


@lru_cache(maxsize=2048)
def read_purpose(text: str) -> Purpose:
    return Purpose(text)
