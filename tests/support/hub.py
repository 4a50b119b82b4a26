"""A Hugging Face hub on loopback, which serves one folder as every model."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class Hub(ThreadingHTTPServer):
    """`branches` maps each revision that it knows to a commit."""

    def __init__(self, folder, branches):
        super().__init__(("127.0.0.1", 0), _Handler)
        paths = (path for path in folder.rglob("*") if path.is_file())
        self.files = {path.relative_to(folder).as_posix(): path for path in paths}
        self.branches = branches
        self.asked = []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def _git_hash(content):
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        hub.asked.append(path)
        found = re.search(r"/(revision|tree|resolve)/([^/]+)/?(.*)", path)
        kind, revision, name = found.groups() if found else ("revision", "main", "")
        if (commit := hub.branches.get(revision)) is None:
            return self._reply(404, b"{}", {"X-Error-Code": "RevisionNotFound"})
        headers = {"X-Repo-Commit": commit}
        if kind == "revision":
            siblings = [{"rfilename": name} for name in hub.files]
            body = {"id": "a/b", "sha": commit, "siblings": siblings}
        elif kind == "tree":
            body = [
                {"type": "file", "path": name, "size": len(content), "oid": _git_hash(content)}
                for name, file in hub.files.items()
                for content in [file.read_bytes()]
            ]
        elif name in hub.files:
            content = hub.files[name].read_bytes()
            return self._reply(200, content, headers | {"ETag": f'"{_git_hash(content)}"'})
        else:
            return self._reply(404, b"{}", headers | {"X-Error-Code": "EntryNotFound"})
        return self._reply(200, json.dumps(body).encode(), headers)

    do_HEAD = do_GET

    def _reply(self, status, body, headers):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass
