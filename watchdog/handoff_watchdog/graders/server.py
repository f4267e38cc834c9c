"""Post to a model server: pooled, retried within a deadline, and behind a circuit breaker."""

import asyncio
import math
import os
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cache
from typing import Any

import httpx
import tenacity

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.forks import reset_after_fork
from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.graders import background, server_replies
from handoff_watchdog.graders.breaker import Breaker
from handoff_watchdog.graders.protocol import Grade, GraderError
from handoff_watchdog.graders.server_replies import Reply, UnavailableError

CONNECTIONS = 32
_ATTEMPTS = 3
_LARGEST_REPLY = 4_000_000
_LONGEST_CALL = 300.0


class Server:
    """Shared by all graders of a process that have the same url and key. Use `server_at`."""

    def __init__(self, url: str, api_key_env: str | None) -> None:
        self.url, self._api_key_env = url, api_key_env
        self._client: httpx.AsyncClient | None = None
        self._turns = asyncio.Semaphore(CONNECTIONS)
        self._breaker = Breaker()
        self._quiet_until = 0.0
        reset_after_fork(self)

    def __reduce__(self) -> tuple[object, ...]:
        return server_at, (self.url, self._api_key_env)

    def after_fork(self) -> None:
        background.inherited.append((self._client, self._turns))
        self._client, self._turns = None, asyncio.Semaphore(CONNECTIONS)

    async def post(self, body: Mapping[str, Any], shape: type[Reply], deadline: float) -> Reply:
        """Only for the background loop."""
        began = time.monotonic()
        deadline = min(deadline, began + _LONGEST_CALL)
        async with asyncio.timeout(deadline - began), self._turns:
            self._breaker.admit()
            # A call that spent most of its time in our own queue says nothing about the server.
            has_a_fair_chance = time.monotonic() < (began + deadline) / 2
            try:
                reply: Reply = await _retrying(deadline)(self._attempt, body, shape, deadline)
            except UnavailableError as error:
                self._breaker.failed(str(error))
                raise
            except GraderError:
                self._breaker.succeeded()
                raise
            except asyncio.CancelledError:
                if has_a_fair_chance and time.monotonic() >= deadline - 0.01:
                    self._breaker.failed(f"{self.url} does not answer in time")
                raise
            self._breaker.succeeded()
            return reply

    async def _attempt(self, body: Mapping[str, Any], shape: type[Reply], deadline: float) -> Reply:
        if (pause := self._quiet_until - time.monotonic()) > 0:
            if self._quiet_until >= deadline:
                raise UnavailableError(
                    f"{self.url} is busy and asks for a pause of {math.ceil(pause)} s, "
                    "which is longer than the timeout allows"
                )
            await asyncio.sleep(pause)
        try:
            status, content = await self._exchange(body)
        except httpx.RequestError as error:
            raise UnavailableError(
                f"{self.url} cannot be reached ({type(error).__name__}); "
                "check the url, and that the server is running"
            ) from None
        return server_replies.read(self.url, status, content, shape)

    async def _exchange(self, body: Mapping[str, Any]) -> tuple[int, bytes]:
        limits = httpx.Limits(max_keepalive_connections=CONNECTIONS)
        self._client = self._client or httpx.AsyncClient(timeout=None, limits=limits)
        request = self._client.stream("POST", self.url, json=body, headers=self._authorization())
        async with request as response:
            if response.is_error and "retry-after" in response.headers:
                pause = server_replies.seconds_asked(response.headers["retry-after"])
                self._quiet_until = max(self._quiet_until, time.monotonic() + pause)
            content = bytearray()
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > _LARGEST_REPLY:
                    raise GraderError(f"the reply of {self.url} is far too long; check the url")
            return response.status_code, bytes(content)

    def _authorization(self) -> dict[str, str]:
        """Read at each call, so that no object or pickle holds the key."""
        if self._api_key_env is None:
            return {}
        key = os.environ.get(self._api_key_env, "").strip()
        if not re.fullmatch(r"[!-~]+", key):
            problem = "holds characters that no key has" if key else "is not set"
            raise GraderError(f"{self._api_key_env} {problem}; set it to the server's key")
        return {"Authorization": f"Bearer {key}"}


def _retrying(deadline: float) -> tenacity.AsyncRetrying:
    return tenacity.AsyncRetrying(
        retry=tenacity.retry_if_exception_type(UnavailableError),
        wait=tenacity.wait_random_exponential(0.2, min=0.05),
        stop=tenacity.stop_after_attempt(_ATTEMPTS)
        | tenacity.stop_before_delay(deadline - time.monotonic()),
        reraise=True,
    )


@cache
def server_at(url: str, api_key_env: str | None) -> Server:
    if api_key_env is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", api_key_env):
        raise WatchdogUsageError(
            "api_key_env takes the name of an environment variable, in capitals, not the key."
        )
    return Server(url, api_key_env)


def checked_url(url: str) -> str:
    """The url is never quoted back, in case it holds a password."""
    try:
        parsed = httpx.URL(url)
    except (httpx.InvalidURL, TypeError, ValueError):
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host or (parsed.port or 0) > 65535:
        raise WatchdogUsageError("url must be an address that starts with http:// or https://.")
    if parsed.userinfo or parsed.query or parsed.fragment:
        raise WatchdogUsageError(
            "url goes into logs, so it cannot hold a password or a query. Use api_key_env."
        )
    return str(parsed).rstrip("/")


def api_url(url: str, route: str) -> str:
    """Takes a bare address, a base that ends in something like /v1, or the whole url."""
    base = checked_url(url).removesuffix(route)
    return f"{base}/v1{route}" if httpx.URL(base).path == "/" else base + route


class ServerGrader(ABC):
    concurrency = CONNECTIONS

    def grade(self, handoff: Handoff) -> Grade:
        return background.wait_for(self._grade(handoff))

    async def agrade(self, handoff: Handoff) -> Grade:
        return await background.await_for(self._grade(handoff))

    @abstractmethod
    async def _grade(self, handoff: Handoff) -> Grade:
        """Runs on the background loop."""
