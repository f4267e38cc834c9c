"""Any instruct GGUF as a grader, run in this process."""

import math
import os
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.forks import no_fork, reset_after_fork
from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.core.threads import usable_cores
from handoff_watchdog.graders import hub
from handoff_watchdog.graders.prompt import (
    ASK_FOR_YES_OR_NO,
    DEFAULT_CONTEXT_TOKENS,
    INSTRUCTIONS,
    TooLongError,
    ask_until_it_fits,
    characters_for,
    descriptions,
    share_of_yes,
)
from handoff_watchdog.graders.protocol import Grade, GraderError

if TYPE_CHECKING:
    from handoff_watchdog.graders.chat_runtime import ChatContext


class LocalChatGrader:
    """`model` is a path, or a Hugging Face name such as `owner/model-GGUF:Q4_K_M`.

    It loads on first use, and answers one caller at a time. `threads` defaults to half the cores.
    """

    sees_secrets = True
    concurrency = 1

    def __init__(
        self,
        model: str | os.PathLike[str],
        *,
        context_tokens: int = DEFAULT_CONTEXT_TOKENS,
        threads: int | None = None,
    ) -> None:
        if threads is not None and (not isinstance(threads, int) or threads < 1):
            raise WatchdogUsageError("threads must be a whole number, 1 or more.")
        is_on_hub = isinstance(model, str) and hub.is_hub_name(model)
        self._model = str(model) if is_on_hub else Path(model).expanduser().absolute()
        self.name = str(model) if is_on_hub else Path(model).stem
        self.prompt_characters = characters_for(context_tokens)
        self._context_tokens, self._threads = context_tokens, threads
        self._context: ChatContext | None = None
        self._turn = threading.Lock()
        reset_after_fork(self)

    def __reduce__(self) -> tuple[object, ...]:
        again = partial(type(self), context_tokens=self._context_tokens, threads=self._threads)
        return again, (self._model,)

    def after_fork(self) -> None:
        if self._context:
            # OpenMP would wait for ever for the threads that it had in the parent.
            self._threads = 1
        self._context, self._turn = None, threading.Lock()

    def grade(self, handoff: Handoff) -> Grade:
        for text, was_cut in descriptions(handoff, self.prompt_characters):
            with suppress(TooLongError):
                yes = self._yes(INSTRUCTIONS, f"{text}\n\n{ASK_FOR_YES_OR_NO}", handoff.deadline)
                return Grade(yes, f"{self.name} doubts it", in_part=was_cut)
        raise TooLongError

    def complete(self, instructions: str, prompt: str, max_tokens: int) -> str:
        def answer(text: str) -> str:
            with self._turn:
                return self._loaded().complete(instructions, text, max_tokens)

        return ask_until_it_fits(prompt, self.prompt_characters, answer)

    def yes_probability(self, instructions: str, prompt: str) -> float:
        return ask_until_it_fits(prompt, self.prompt_characters, partial(self._yes, instructions))

    def _yes(self, instructions: str, prompt: str, deadline: float = math.inf) -> float:
        with self._turn:
            yes = share_of_yes(self._loaded().first_tokens(instructions, prompt, deadline))
        if yes is None:
            raise GraderError(
                f"{self.name} answers neither Yes nor No; use a larger instruct model, "
                "or put one that always thinks first behind a chat server"
            )
        return yes

    def _loaded(self) -> "ChatContext":
        if self._context is None:
            path = hub.download(self._model) if isinstance(self._model, str) else self._model
            if not path.is_file():
                raise GraderError(f"there is no file {path}; give model the path of a GGUF")
            threads = self._threads or max(1, usable_cores() // 2)
            with no_fork():
                from handoff_watchdog.graders.chat_runtime import ChatContext

                self._context = ChatContext(path, self._context_tokens, threads)
        return self._context
