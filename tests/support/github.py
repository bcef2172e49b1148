"""As much of GitHub's server as `gh` asks for here, on loopback. `gh` reaches it as its proxy."""

import json
import re
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.landing import use_tool
from support.repos import git

HOST = "github.localhost"
PROJECT = f"http://{HOST}/acme/shop"
PULL = f"{PROJECT}/pull/8"


def paged(items, cursor):
    """Two to a page."""
    start = int(cursor or 0)
    more = {"hasNextPage": start + 2 < len(items), "endCursor": str(start + 2)}
    return {"nodes": items[start : start + 2], "pageInfo": more, "totalCount": len(items)}


def remark(body):
    return {"author": {"login": "reviewer"}, "body": body}


def thread(body, resolved=False):
    return {
        "isResolved": resolved,
        "path": "billing/total.py",
        "line": 2,
        "comments": {"nodes": [remark(body)]},
    }


def job(name, conclusion):
    run = {"__typename": "CheckRun", "name": name, "status": "COMPLETED", "conclusion": conclusion}
    return {**run, "detailsUrl": f"{PROJECT}/actions/runs/1/job/5"}


class GitHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.issue, self.comments = {"title": "", "body": ""}, []
        self.state, self.checks, self.threads, self.log = "OPEN", [], [], ""
        self.opened, self.requests, self.refusal = [], 0, None
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    @property
    def env(self):
        return {"GH_HOST": HOST, "GH_TOKEN": "stand-in", "HTTP_PROXY": f"http://127.0.0.1:{self.server_port}"}

    def data(self, query, variables):
        cursor = variables.get("endCursor")
        name = re.search(r"(?:query|mutation) ?(\w*)", query)[1]
        if "createPullRequest" in query:
            self.opened.append(variables["input"])
            return {"createPullRequest": {"pullRequest": {"id": "PR", "url": PULL}}}
        if "reviewThreads" in query:
            return {"repository": {"pullRequest": {"reviewThreads": paged(self.threads, cursor)}}}
        if "statusCheckRollup" in query:
            commit = {"commit": {"statusCheckRollup": {"contexts": paged(self.checks, cursor)}}}
            checks = {"statusCheckRollup": {"nodes": [commit]}}
            pull = {"id": "PR", "number": 8, "state": self.state, "reviews": paged([], None), **checks}
            return {"node": checks} if "node(id" in query else {"repository": {"pullRequest": pull}}
        if name == "IssueByNumber":
            issue = {"__typename": "Issue", "id": "I", "url": f"{PROJECT}/issues/7", **self.issue}
            return {
                "repository": {
                    "hasIssuesEnabled": True,
                    "issue": issue | {"comments": paged(self.comments, 0)},
                }
            }
        if "comments(" in query:
            return {"node": {"comments": paged(self.comments, cursor)}}
        if "pullRequests(" in query:
            return {"repository": {"pullRequests": {"nodes": []}}}
        owner = {"owner": {"login": "acme"}, "viewerPermission": "WRITE"}
        return {"repository": {"id": "R", "name": "shop", "defaultBranchRef": {"name": "main"}, **owner}}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(200, self.server.log, "text/plain")

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._send(200, json.dumps({"data": self.server.data(asked["query"], asked.get("variables") or {})}))

    def _send(self, status, text, kind="application/json"):
        self.server.requests += 1
        if self.server.refusal:
            status, text = self.server.refusal[0], json.dumps({"message": self.server.refusal[1]})
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *args):
        pass


@contextmanager
def github_for(shop, tmp_path, monkeypatch):
    """Makes it the repository's `origin`, and puts the real `gh` on PATH. Pushes go to `remote.git`."""
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "Use tests/tools/loopback_only.sh."
    use_tool("gh", tmp_path, monkeypatch)
    git(tmp_path, "init", "-q", "--bare", "remote.git")
    git(shop, "remote", "add", "origin", f"{PROJECT}.git")
    git(shop, "remote", "set-url", "--push", "origin", str(tmp_path / "remote.git"))
    git(shop, "push", "-q", "origin", "main")
    with GitHub() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        try:
            yield server
        finally:
            server.shutdown()
