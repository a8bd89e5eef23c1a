"""Runs `keepsake dev` on free ports, in a folder of its own."""

import os
import re
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

CLIENTS = Path(__file__).resolve().parent.parent
REPOSITORY = CLIENTS.parent
SETTINGS = ("KEEPSAKE_", "ANTHROPIC_", "VOYAGE_", "OPENAI_", "OTEL_")


def environment(**variables):
    """Without the developer's own keys and addresses."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(SETTINGS)}
    return kept | variables


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=180, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


@dataclass
class Server:
    grpc: str
    http: str
    data: Path

    @property
    def key(self):
        return (self.data / "api-key").read_text().strip()

    def environment(self, **variables):
        """Has no key, so that clients must find the one of `dev`."""
        addresses = {"KEEPSAKE_GRPC_ADDR": self.grpc, "KEEPSAKE_HTTP_ADDR": self.http}
        return environment(KEEPSAKE_DATA_DIR=str(self.data), **addresses, **variables)


@contextmanager
def dev(**settings):
    ports = {"KEEPSAKE_GRPC_ADDR": "127.0.0.1:0", "KEEPSAKE_HTTP_ADDR": "127.0.0.1:0"}
    env = environment(RUST_LOG="error", **ports, **settings)
    with TemporaryDirectory(prefix="keepsake-clients-") as data:
        command = [os.environ["KEEPSAKE_BIN"], "dev", "--data-dir", data]
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
            try:
                banner = ""
                while "is ready" not in banner:
                    line = process.stdout.readline()
                    assert line, "keepsake dev ended"
                    banner += line
                grpc, http = (
                    re.search(rf"{name} .*?([\d.]+:\d+)", banner)[1] for name in ("gRPC", "HTTP")
                )
                yield Server(grpc, http, Path(data))
            finally:
                process.terminate()
