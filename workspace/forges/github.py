"""GitHub, through `gh`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from ...domain.errors import Refusal
from ...domain.forge import CiCheck, Issue, PullRequest, Remark, Thread
from .forge import NewPullRequest
from .program import ForgeProgram

_THREADS = """
query($owner: String!, $name: String!, $number: Int!, $endCursor: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 50, after: $endCursor) {
      pageInfo { hasNextPage endCursor }
      nodes { isResolved path line originalLine comments(first: 100) { nodes { author { login } body } } }
    }
  } }
}"""
_FAILED = ("FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE")
_PASSED = ("SUCCESS", "NEUTRAL", "SKIPPED")
_ABANDONED = ("CANCELLED", "STALE")
_JOB = re.compile(r"/([\w.-]+/[\w.-]+)/actions/runs/\d+/jobs?/(\d+)")
_ESCAPES = "--allow-escape-sequences"


class GitHub:
    def __init__(self, folder: Path) -> None:
        self._gh = ForgeProgram("gh", folder)

    def issue(self, reference: str) -> Issue:
        purpose = f"read issue {reference}"
        with self._gh.reading(purpose):
            [found] = self._gh.pages(purpose, "issue", "view", reference, "--json=title,body,url,comments")
            shown = [each for each in found.get("comments") or () if not each.get("isMinimized")]
            return Issue(
                title=found["title"],
                body=found.get("body") or "",
                url=found.get("url") or reference,
                comments=tuple(map(_remark, shown)),
            )

    def open_pull_request(self, new: NewPullRequest) -> str:
        options = [f"--title={new.title}", "--body-file=-"]
        if new.fork:
            fork, upstream = new.fork
            owner = fork.path.partition("/")[0]
            options += [f"--head={owner}:{new.branch}", f"--repo={upstream.host}/{upstream.path}"]
        else:
            options.append(f"--head={new.branch}")
        if new.into:
            options.append(f"--base={new.into}")
        return self._gh.text("open the pull request", "pr", "create", *options, stdin=new.body)

    def pull_request(self, url: str) -> PullRequest:
        purpose = f"read {url}"
        with self._gh.reading(purpose):
            [found] = self._gh.pages(purpose, "pr", "view", url, "--json=state,statusCheckRollup,reviews")
            if found["state"] != "OPEN":
                return PullRequest(url=url, state=found["state"].lower())
            verdicts = _standing_reviews(found.get("reviews") or [])
            objections = [each for each in verdicts if each["state"] == "CHANGES_REQUESTED"]
            review: Literal["approved", "changes requested"] | None = None
            if verdicts:
                review = "changes requested" if objections else "approved"
            return PullRequest(
                url=url,
                state="open",
                review=review,
                checks=tuple(_checks(found.get("statusCheckRollup") or [])),
                threads=(
                    *(Thread(remarks=(_remark(each),)) for each in objections if each.get("body")),
                    *self._threads(url, purpose),
                ),
            )

    def _threads(self, url: str, purpose: str) -> Iterator[Thread]:
        owner, name, _, number = urlsplit(url).path.strip("/").split("/")[:4]
        values = ("-f", f"owner={owner}", "-f", f"name={name}", "-F", f"number={number}")
        query = ("graphql", "--paginate", "-f", f"query={_THREADS}", *values)
        for page in self._gh_at(url).pages(purpose, "api", *query):
            for each in page["data"]["repository"]["pullRequest"]["reviewThreads"]["nodes"]:
                if not each["isResolved"]:
                    remarks = tuple(map(_remark, each["comments"]["nodes"]))
                    line = each.get("line") or each.get("originalLine")
                    yield Thread(remarks=remarks, path=each.get("path"), line=line)

    def log(self, url: str, path: str) -> str:
        gh = self._gh_at(url)
        try:
            return gh.tail("read the log", "api", path)
        except Refusal as refusal:
            # A newer gh holds back coloured output without this option, and an older one doesn't know it.
            if _ESCAPES not in str(refusal):
                raise
        return gh.tail("read the log", "api", path, _ESCAPES)

    def _gh_at(self, url: str) -> ForgeProgram:
        return ForgeProgram("gh", self._gh.folder, {"GH_HOST": urlsplit(url).netloc})


def _remark(comment: dict[str, Any]) -> Remark:
    return Remark(author=(comment.get("author") or {}).get("login") or "Someone", text=comment["body"])


def _standing_reviews(reviews: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each reviewer's last approval or request for changes. A later comment takes back neither."""
    deciding = (each for each in reviews if each["state"] not in ("COMMENTED", "PENDING"))
    last = {_remark(each).author: each for each in deciding}
    return [each for each in last.values() if each["state"] != "DISMISSED"]


def _checks(rollup: list[dict[str, Any]]) -> Iterator[CiCheck]:
    """The list holds check runs and commit statuses, and also the runs that were since run again."""
    newest = {}
    for each in sorted(
        rollup, key=lambda each: (each.get("status") == "QUEUED", each.get("startedAt") or "")
    ):
        parts = (each.get("workflowName"), each.get("name") or each.get("context"))
        newest[" / ".join(filter(None, parts))] = each
    for name, each in newest.items():
        result = each.get("conclusion") or each.get("state")
        if result in _ABANDONED:
            continue
        url = each.get("detailsUrl") or each.get("targetUrl") or ""
        job = _JOB.match(urlsplit(url).path)
        yield CiCheck(
            name=name,
            state="failed" if result in _FAILED else "passed" if result in _PASSED else "running",
            url=url,
            log=f"repos/{job[1]}/actions/jobs/{job[2]}/logs" if job else None,
        )
