"""The HTTP transport of every server. It follows no redirect, so a key goes only to the address that the user gave."""

import json
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, contextmanager
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx
import msgspec
from httpx_aiohttp import AiohttpTransport

from biastui.core.errors import InputError
from biastui.engine.backends.base import too_long
from biastui.engine.faults import Fault

MAX_BYTES = 48 * 1024**2
CONNECT_SECONDS = 10.0

_LOOPBACK = ("localhost", "127.0.0.1", "::1", "0.0.0.0")
_decode = msgspec.json.Decoder().decode


def open_transport(endpoint: str) -> httpx.AsyncBaseTransport:
    """httpx's own pool is rescanned for each request, and takes over a core at 64 connections; aiohttp's is not."""
    try:
        url = httpx.URL(endpoint)
        proxy = _proxy(url)
        return AiohttpTransport(
            verify=url.scheme == "https" or proxy is not None,  # Loading certificates is slow.
            limits=httpx.Limits(max_connections=None, keepalive_expiry=4),
            proxy=proxy,
        )
    except (httpx.InvalidURL, ValueError):
        raise InputError(f"{endpoint}, or the proxy set in the environment, is not a web address.") from None
    except OSError as error:
        raise InputError(f"The certificates in {os.environ.get('SSL_CERT_FILE')} cannot be read: {error}.") from None


@contextmanager
def as_faults(endpoint: str, mend: str) -> Iterator[None]:
    """Turn a failure of the connection into a fault. Some come with no message, so their type is named."""
    try:
        yield
    except (
        httpx.TransportError,
        httpx.DecodingError,
        aiohttp.ClientError,
        aiohttp.http.HttpProcessingError,
        OSError,
    ) as error:
        cause = error.__cause__ or error.__context__ or error
        if isinstance(cause, aiohttp.ClientSSLError):
            hint = "Check http:// against https://, or point SSL_CERT_FILE at the server's authority."
            raise Fault("endpoint", f"No secure connection to {endpoint} could be made. {hint} ({cause})") from None
        if isinstance(cause, aiohttp.ClientConnectorError) or isinstance(error, httpx.ConnectTimeout):
            raise Fault("down", f"Nothing answers at {endpoint}. {mend}") from None
        if isinstance(error, httpx.TimeoutException):
            raise Fault("timeout", f"{endpoint} went silent ({type(error).__name__}).") from None
        raise Fault("retry", f"The connection to {endpoint} broke ({type(cause).__name__}).") from None


async def bounded(response: httpx.Response) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in response.aiter_bytes():
        size += len(chunk)
        if size > MAX_BYTES:
            raise too_long()
        yield chunk


async def read_whole(response: httpx.Response) -> Any:
    async with aclosing(response):
        return parse(b"".join([chunk async for chunk in bounded(response)]))


def parse(data: bytes) -> Any:
    """JSON as its value, and anything else as text. The slower reader takes half characters and NaN."""
    try:
        return _decode(data)
    except (ValueError, RecursionError):
        text = data.decode(errors="replace")
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return text


def _proxy(url: httpx.URL) -> httpx.Proxy | None:
    proxies = getproxies()
    address = proxies.get(url.scheme) or proxies.get("all")
    if not address or url.host in _LOOPBACK or proxy_bypass(url.host):
        return None
    return httpx.Proxy(address if "://" in address else f"http://{address}")
