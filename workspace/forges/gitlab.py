"""GitLab, through `glab`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote, urlsplit

from ...domain.forge import CiCheck, Issue, PullRequest, Remark, Thread
from .forge import NewPullRequest
from .program import ForgeProgram

_STATES: dict[str, Literal["passed", "failed", "running"] | None] = {
    "success": "passed",
    "failed": "failed",
    "running": "running",
    "canceled": None,
    "skipped": None,
    "manual": None,
}


class GitLab:
    def __init__(self, folder: Path) -> None:
        self._glab = ForgeProgram("glab", folder)

    def issue(self, reference: str) -> Issue:
        purpose = f"read issue {reference}"
        with self._glab.reading(purpose):
            if reference.isdigit():
                api, path = _Api(self._glab, purpose), f"projects/:fullpath/issues/{reference}"
            else:
                api, path = self._api_at(reference, purpose), _path_of(reference, "issues")
            found = api.one(path)
            notes = api.all(f"{path}/notes?sort=asc&per_page=100")
            return Issue(
                title=found["title"],
                body=found.get("description") or "",
                url=found["web_url"],
                comments=tuple(_remark(note) for note in notes if not note.get("system")),
            )

    def open_pull_request(self, new: NewPullRequest) -> str:
        options = [f"--title={new.title}", f"--description={new.body}", f"--source-branch={new.branch}"]
        if new.fork:
            fork, upstream = new.fork
            options += [f"--head={fork.path}", f"--repo=https://{upstream.host}/{upstream.path}"]
        if new.into:
            options.append(f"--target-branch={new.into}")
        return self._glab.text("open the merge request", "mr", "create", "--yes", *options)

    def pull_request(self, url: str) -> PullRequest:
        purpose = f"read {url}"
        with self._glab.reading(purpose):
            api, path = self._api_at(url, purpose), _path_of(url, "merge_requests")
            found = api.one(path)
            if found["state"] in ("merged", "closed"):
                return PullRequest(url=url, state=found["state"])
            review: Literal["approved", "changes requested"] | None = None
            if found.get("detailed_merge_status") == "requested_changes":
                review = "changes requested"
            elif api.one(f"{path}/approvals").get("approved_by"):
                review = "approved"
            return PullRequest(
                url=url,
                state="open",
                review=review,
                checks=tuple(_checks(api, found.get("head_pipeline"))),
                threads=tuple(_threads(api.all(f"{path}/discussions?per_page=100"))),
            )

    def log(self, url: str, path: str) -> str:
        return self._api_at(url, "read the log").tail(path)

    def _api_at(self, url: str, purpose: str) -> "_Api":
        return _Api(self._glab, purpose, f"--hostname={urlsplit(url).hostname}")


class _Api:
    def __init__(self, glab: ForgeProgram, purpose: str, *options: str) -> None:
        self._glab, self._purpose, self._command = glab, purpose, ("api", *options)

    def one(self, path: str) -> Any:
        return self._glab.pages(self._purpose, *self._command, path)[0]

    def all(self, path: str) -> list[Any]:
        pages = self._glab.pages(self._purpose, *self._command, "--paginate", path)
        return [item for page in pages for item in page]

    def tail(self, path: str) -> str:
        return self._glab.tail(self._purpose, *self._command, path)


def _path_of(url: str, kind: str) -> str:
    """The API's path for a page such as `/group/project/-/issues/7`."""
    project, _, number = urlsplit(url).path.strip("/").rsplit("/", 2)
    return f"projects/{quote(project.removesuffix('/-'), safe='')}/{kind}/{int(number)}"


def _remark(note: dict[str, Any]) -> Remark:
    return Remark(author=(note.get("author") or {}).get("username") or "Someone", text=note["body"])


def _checks(api: _Api, pipeline: dict[str, Any] | None) -> Iterator[CiCheck]:
    if pipeline is None:
        return
    # A fork's pipeline runs in the fork.
    project = f"projects/{pipeline['project_id']}"
    jobs = api.all(f"{project}/pipelines/{pipeline['id']}/jobs?per_page=100")
    counted = [job for job in jobs if not job.get("allow_failure")]
    for job in counted:
        state = _STATES.get(job["status"], _STATES["running"])
        if state:
            log = f"{project}/jobs/{job['id']}/trace"
            yield CiCheck(name=job["name"], state=state, url=job.get("web_url") or "", log=log)
    if pipeline["status"] == "failed" and all(job["status"] != "failed" for job in counted):
        summary = pipeline.get("yaml_errors") or ""
        yield CiCheck(name="pipeline", state="failed", url=pipeline.get("web_url") or "", summary=summary)


def _threads(discussions: list[Any]) -> Iterator[Thread]:
    for discussion in discussions:
        notes = [note for note in discussion["notes"] if not note.get("system")]
        if any(note.get("resolvable") and not note.get("resolved") for note in notes):
            place = notes[0].get("position") or {}
            line = place.get("new_line") or place.get("old_line")
            yield Thread(remarks=tuple(map(_remark, notes)), path=place.get("new_path"), line=line)
