"""Runs blocks as their reader would: in a folder, beside `keepsake dev`, with its key exported."""

import json
import os
import re
import subprocess
import sys

from server import run


def answers(printed):
    """The JSON answers that curl printed, one after the other."""
    found = []
    while printed := printed.lstrip():
        answer, end = json.JSONDecoder().raw_decode(printed)
        found.append(answer)
        printed = printed[end:]
    return found


class Reader:
    def __init__(self, server, home):
        self.server = server
        self.folder = home / "work"
        self.folder.mkdir()
        (home / "keepsake").symlink_to(os.environ["KEEPSAKE_BIN"])
        (home / ".curlrc").write_text("fail-with-body\n")
        self.variables = server.environment(
            KEEPSAKE_API_KEY=server.key, CURL_HOME=str(home), PATH=f"{home}:{os.environ['PATH']}"
        )

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def read(self, name):
        return (self.folder / name).read_text()

    def localised(self, text):
        """With this server's addresses in place of the default ones."""
        text = re.sub(r"(127\.0\.0\.1|localhost):8420", self.server.http, text)
        return re.sub(r"(127\.0\.0\.1|localhost):50051", self.server.grpc, text)

    def run(self, *blocks, python=sys.executable):
        """Runs the blocks as one program, and gives what it printed.

        Every command must succeed, and the text after each arrow must be printed.
        """
        printed = run(*self._command(blocks, python), **self._options())
        for block in blocks:
            for expected in re.findall(r"# → (.+)", block.text):
                assert expected in printed, f"{block.place} did not print {expected!r}:\n{printed}"
        return printed

    def start(self, *blocks):
        """For blocks that never end. The process leads a group of its own."""
        options = {"stdout": subprocess.PIPE, "text": True, "start_new_session": True}
        command = ["timeout", "180", *self._command(blocks)]
        return subprocess.Popen(command, **self._options(), **options)

    def _command(self, blocks, python=sys.executable):
        (language,) = {block.language for block in blocks}
        program = {"sh": ["bash", "-euo", "pipefail"], "python": [python]}[language]
        return [*program, "-c", self.localised("\n".join(block.text for block in blocks))]

    def _options(self):
        return {"cwd": self.folder, "env": self.variables, "stdin": subprocess.DEVNULL}
