"""A stand-in for the Hub on loopback: just what a push and a download ask of it."""

import base64
import hashlib
import json
import re
import socket
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlparse

ROUTE = re.compile(r"(?:/api)?(?:/models|/datasets)?/([^/]+/[^/]+)(?:/(\w+)(?:/([^/]+)/?(.*))?)?")


@dataclass
class Repository:
    """`commits` holds the files of each revision, oldest first. A gated one shows only their names."""

    private: bool
    gated: bool = False
    commits: dict = field(default_factory=lambda: {"0" * 40: {}})
    tags: dict = field(default_factory=dict)
    aside: tuple = ()

    @property
    def head(self):
        return list(self.commits)[-1]

    @property
    def files(self):
        return self.commits[self.head]

    def history(self, commit):
        """Commits named in `aside` are on no line of descent but their own, as on another branch."""
        earlier = list(self.commits)[: list(self.commits).index(commit)]
        return [commit, *(one for one in reversed(earlier) if one not in self.aside)]

    def commit(self, operations):
        files = dict(self.files)
        for operation in operations:
            if operation["key"] == "file":
                files[operation["value"]["path"]] = base64.b64decode(operation["value"]["content"])
            elif operation["key"] == "deletedFile":
                del files[operation["value"]["path"]]
        self.commits[f"{len(self.commits):040}"] = files


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def answer(self, body, status=200, **headers):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(content), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def route(self):
        """The repository's name, the action, the revision and the path."""
        found = ROUTE.fullmatch(unquote(urlparse(self.path).path))
        return found.groups() if found else (None,) * 4

    def body(self):
        return self.rfile.read(int(self.headers["Content-Length"]))

    def do_POST(self):
        body, address = self.body(), f"http://{self.headers['Host']}"
        name, action, _, _ = self.route()
        if self.path == "/api/repos/create":
            request = json.loads(body)
            name = f"{request['organization']}/{request['name']}"
            private = bool(request.get("private")) or request.get("visibility") == "private"
            self.server.repositories.setdefault(name, Repository(private))
            self.answer({"url": f"{address}/{'datasets/' * (request.get('type') == 'dataset')}{name}"})
        elif action == "preupload":
            regular = {"uploadMode": "regular", "shouldIgnore": False}
            self.answer({"files": [{"path": file["path"], **regular} for file in json.loads(body)["files"]]})
        elif action == "commit":
            repository = self.server.repositories[name]
            repository.commit(map(json.loads, body.splitlines()))
            self.answer(
                {"commitUrl": f"{address}/{name}/commit/{repository.head}", "commitOid": repository.head}
            )
        else:
            self.answer({})

    def do_PUT(self):
        name, *_ = self.route()
        self.server.repositories[name].private = json.loads(self.body())["visibility"] == "private"
        self.answer({})

    def do_GET(self):
        name, action, revision, path = self.route()
        if name not in self.server.repositories:
            return self.answer({}, 404, X_Error_Code="RepoNotFound")
        repository = self.server.repositories[name]
        commit = repository.head if revision in (None, "main") else repository.tags.get(revision, revision)
        if commit not in repository.commits:
            return self.answer({}, 404, X_Error_Code="RevisionNotFound")
        files = repository.commits[commit]
        digests = {file: hashlib.sha1(content).hexdigest() for file, content in files.items()}
        if action == "tree":
            listed = [file for file in files if file.startswith(path or "")]
            self.answer(
                [{"type": "file", "path": f, "size": len(files[f]), "oid": digests[f]} for f in listed]
            )
        elif action == "refs":
            tags = [
                {"name": t, "ref": f"refs/tags/{t}", "targetCommit": c} for t, c in repository.tags.items()
            ]
            main = {"name": "main", "ref": "refs/heads/main", "targetCommit": repository.head}
            self.answer({"branches": [main], "tags": tags, "converts": [], "pullRequests": []})
        elif action == "commits":
            details = {"authors": [], "date": "2025-01-01T00:00:00.000Z", "title": "", "message": ""}
            self.answer([{"id": commit, **details} for commit in repository.history(commit)])
        elif action != "resolve":
            siblings = [{"rfilename": file} for file in files]
            self.answer({"id": name, "sha": commit, "private": repository.private, "siblings": siblings})
        elif repository.gated:
            self.answer({}, 403, X_Error_Code="GatedRepo")
        elif path in files:
            self.answer(files[path], ETag=f'"{digests[path]}"', X_Repo_Commit=commit)
        else:
            self.answer({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=commit)

    do_HEAD = do_GET


def environment_for(port):
    """What points a new process at a stand-in."""
    return {
        "HF_ENDPOINT": f"http://127.0.0.1:{port}",
        "HF_TOKEN": "dummy",
        "HF_HUB_OFFLINE": "0",
        "HF_HUB_DISABLE_XET": "1",
        "HF_UPDATE_DOWNLOAD_COUNTS": "0",
    }


@contextmanager
def serving():
    """Yields its repositories, and the environment that points a new process at it."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.repositories = {}
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield server.repositories, environment_for(server.server_port)
    finally:
        server.shutdown()
        server.server_close()


@contextmanager
def broken(silent):
    """Yields the environment of a Hub that takes connections and never answers, or that refuses them."""
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if silent:
            server.listen()
        yield environment_for(server.getsockname()[1])
