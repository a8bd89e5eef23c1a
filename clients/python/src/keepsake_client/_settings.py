"""Where the server is, and the key for it."""

import os
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import grpc

_CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    # By default gRPC waits up to two minutes before it looks for a restarted server.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    # Finds a dead connection under a quiet stream.
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.http2.max_pings_without_data", 0),
]


class Settings:
    def __init__(
        self,
        address: str | None = None,
        *,
        api_key: str | None = None,
        ca_file: str | os.PathLike[str] | None = None,
        timeout: float | None = 360,
        retries: int = 4,
    ) -> None:
        """Connects at the first call.

        Args:
            address: HOST:PORT, or https://HOST:PORT for TLS. By default KEEPSAKE_GRPC_ADDR, or
                else where `keepsake dev` listens.
            api_key: By default KEEPSAKE_API_KEY, or else, on this machine, the key of `dev`.
            ca_file: The authority of the server's certificate, in PEM. It turns TLS on.
            timeout: The seconds that a call, other than a stream, may take with its retries.
            retries: How often a call may be sent again.
        """
        address = address or os.environ.get("KEEPSAKE_GRPC_ADDR") or "127.0.0.1:50051"
        url = urlsplit(address if "://" in address else f"http://{address}")
        if url.scheme not in ("http", "https") or not url.hostname or url.path.strip("/"):
            raise ValueError(f"the address must be HOST:PORT or https://HOST:PORT, not {address!r}")
        is_tls = url.scheme == "https" or ca_file is not None
        self._target = url.netloc if url.port else f"{url.netloc}:{443 if is_tls else 80}"
        authority = None if ca_file is None else Path(ca_file).read_bytes()
        self._credentials = grpc.ssl_channel_credentials(authority) if is_tls else None

        key = (_default_key(url.hostname) if api_key is None else api_key).strip()
        if not (key and key.isascii() and key.isprintable()):
            raise ValueError("the API key must be printable ASCII, and not empty")
        self._metadata = (("authorization", f"Bearer {key}"),)
        self._timeout, self._retries = timeout, retries

    def _connect(self, api: Any) -> Any:
        """A channel of `grpc` or of `grpc.aio`."""
        if self._credentials:
            return api.secure_channel(self._target, self._credentials, _CHANNEL_OPTIONS)
        return api.insecure_channel(self._target, _CHANNEL_OPTIONS)


def _default_key(host: str) -> str:
    if key := os.environ.get("KEEPSAKE_API_KEY"):
        return key
    # The key of `dev` is never sent to another machine.
    if not _is_local(host):
        raise ValueError(f"set KEEPSAKE_API_KEY to a key of the server at {host}")
    data = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share"
    folder = Path(os.environ.get("KEEPSAKE_DATA_DIR") or Path(data, "keepsake"))
    try:
        if _is_serving(folder):
            return (folder / "api-key").read_text()
    except OSError:
        pass
    raise ValueError(f"set KEEPSAKE_API_KEY, or start `keepsake dev`; tried {folder}")


def _is_serving(folder: Path) -> bool:
    """`dev` locks this file while it serves. Afterwards, anyone may listen on its port."""
    return f":{(folder / 'address').stat().st_ino} " in Path("/proc/locks").read_text()


def _is_local(host: str) -> bool:
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host == "localhost"
