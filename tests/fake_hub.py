"""A stand-in for the Hub on loopback: just what a push and a download ask of it."""

import base64
import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlparse

COMMIT = "a" * 40


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def answer(self, body, status=200, **headers):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(content), "X_Repo_Commit": COMMIT, **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def do_POST(self):
        body, repositories = self.rfile.read(int(self.headers["Content-Length"])), self.server.repositories
        path, address = urlparse(self.path).path, f"http://{self.headers['Host']}"
        if path == "/api/repos/create":
            request = json.loads(body)
            name = f"{request['organization']}/{request['name']}"
            private = request.get("private") or request.get("visibility") == "private"
            repositories.setdefault(name, {"private": private, "files": {}})
            self.answer({"url": f"{address}/{'datasets/' * (request.get('type') == 'dataset')}{name}"})
        elif "/preupload/" in path:
            files = json.loads(body)["files"]
            self.answer(
                {
                    "files": [
                        {"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in files
                    ]
                }
            )
        elif "/commit/" in path:
            name = "/".join(path.split("/")[3:5])
            for file in (
                line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file"
            ):
                repositories[name]["files"][file["path"]] = base64.b64decode(file["content"])
            self.answer({"commitUrl": f"{address}/{name}/commit/{COMMIT}", "commitOid": COMMIT})
        else:
            self.answer({})

    def do_GET(self):
        route = r"(?:/api)?(?:/models|/datasets)?/([^/]+/[^/]+)(?:/(\w+)/[^/]+/?(.*))?"
        found = re.fullmatch(route, unquote(urlparse(self.path).path))
        if not found or found[1] not in self.server.repositories:
            return self.answer({}, 404, X_Error_Code="RepoNotFound")
        name, action, path = found.groups()
        files, private = (self.server.repositories[name][key] for key in ("files", "private"))
        digests = {file: hashlib.sha1(content).hexdigest() for file, content in files.items()}
        if action == "tree":
            listed = [file for file in files if file.startswith(path)]
            self.answer(
                [{"type": "file", "path": f, "size": len(files[f]), "oid": digests[f]} for f in listed]
            )
        elif action != "resolve":
            self.answer(
                {"id": name, "sha": COMMIT, "private": private, "siblings": [{"rfilename": f} for f in files]}
            )
        elif path in files:
            self.answer(files[path], ETag=f'"{digests[path]}"')
        else:
            self.answer({}, 404, X_Error_Code="EntryNotFound")

    do_HEAD = do_GET


@contextmanager
def serving():
    """Yields its repositories, and the environment that points a new process at it."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.repositories = {}
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    try:
        yield (
            server.repositories,
            {"HF_ENDPOINT": address, "HF_TOKEN": "dummy", "HF_HUB_OFFLINE": "0", "HF_HUB_DISABLE_XET": "1"},
        )
    finally:
        server.shutdown()
        server.server_close()
