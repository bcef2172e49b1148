"""Reading an issue and a merge request through the real `glab`, from a stand-in server on loopback."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from support.landing import use_tool
from support.repos import git, write
from twokey.domain.errors import Refusal
from twokey.workspace.forges.finding import forge_at, read_issue
from twokey.workspace.repo import Repo

pytestmark = pytest.mark.agents

PAGE, API = "https://gitlab.invalid/acme/tools/shop", "projects/acme%2Ftools%2Fshop"


def note(body, **more):
    return {"author": {"username": "reviewer"}, "body": body, **more}


REPLIES = {
    f"{API}/issues/7": {
        "title": "Totals drift",
        "description": "By a cent.",
        "web_url": f"{PAGE}/-/issues/7",
    },
    f"{API}/issues/7/notes": [note("One."), note("assigned it", system=True), note("Two.")],
    f"{API}/merge_requests/8": {
        "state": "opened",
        "head_pipeline": {"id": 3, "project_id": 9, "status": "failed"},
    },
    f"{API}/merge_requests/8/approvals": {"approved_by": []},
    f"{API}/merge_requests/8/discussions": [
        {"notes": [note("Old.", resolvable=True, resolved=True)]},
        {"notes": [note("Rename it.", resolvable=True, position={"new_path": "a.py", "new_line": 2})]},
    ],
    "projects/9/pipelines/3/jobs": [
        {"id": 4, "name": "flaky", "status": "failed", "allow_failure": True},
        {"id": 5, "name": "lint", "status": "failed"},
    ],
    "projects/9/jobs/5/trace": "a.py:2 is too long",
}


class Handler(BaseHTTPRequestHandler):
    """Lists come one item to a page."""

    def do_GET(self):
        address = urlsplit(self.path)
        reply = REPLIES.get(address.path.removeprefix("/api/v4/"))
        status = self.server.refusal or (404 if reply is None else 200)
        self.send_response(status)
        if status != 200:
            reply = {"message": f"{status} {self.responses[status][0]}"}
        elif isinstance(reply, list):
            page = int(parse_qs(address.query).get("page", ["1"])[0])
            if page < len(reply):
                self.send_header(
                    "Link", f'<http://{self.headers["Host"]}{address.path}?page={page + 1}>; rel="next"'
                )
            reply = reply[page - 1 : page]
        self.send_header("Content-Type", "text/plain" if isinstance(reply, str) else "application/json")
        self.end_headers()
        self.wfile.write((reply if isinstance(reply, str) else json.dumps(reply)).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def gitlab(shop, tmp_path, monkeypatch):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "Use tests/tools/loopback_only.sh."
    use_tool("glab", tmp_path, monkeypatch)
    git(shop, "remote", "add", "origin", f"{PAGE}.git")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        host = {"token": "stand-in", "api_protocol": "http", "api_host": f"127.0.0.1:{server.server_port}"}
        write(
            tmp_path, {"glab/config.yml": json.dumps({"telemetry": False, "hosts": {"gitlab.invalid": host}})}
        )
        (tmp_path / "glab/config.yml").chmod(0o600)
        monkeypatch.setenv("GLAB_CONFIG_DIR", str(tmp_path / "glab"))
        server.refusal = None
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("reference", ["7", f"{PAGE}/-/issues/7#note_1"])
def test_an_issue_comes_with_every_page_of_its_comments(shop, gitlab, reference):
    issue = read_issue(Repo.discover(shop), reference)
    assert (issue.goal, [each.text for each in issue.comments]) == ("Totals drift", ["One.", "Two."])


def test_a_forks_failed_job_and_an_unresolved_comment_are_read(shop, gitlab):
    url = f"{PAGE}/-/merge_requests/8"
    forge = forge_at(Repo.discover(shop), url)
    found = forge.pull_request(url)
    assert found.words == "CI failed: lint · 1 unresolved comment"
    assert (found.threads[0].path, forge.log(url, found.failed[0].log)) == ("a.py", "a.py:2 is too long")
    gitlab.refusal = 401
    with pytest.raises(Refusal, match="glab auth login"):
        forge.pull_request(url)
