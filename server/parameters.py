"""The tools' parameters. Their descriptions are all that a calling model has to go by."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from ..domain.base import Many, UserModel, Word, fold_key, nearest
from ..domain.plan import MAX_BEST_OF, Check, Scope, Text
from ..domain.reply_values import items
from ..domain.route import Wish
from ..domain.tags import Tags

DEFAULT_WAIT_S = 120
LONGEST_WAIT_S = 240
READ_ONLY, EDIT = "read-only", "workspace-write"

_PERMISSIONS = {
    **dict.fromkeys(("read_only", "readonly", "read", "plan"), READ_ONLY),
    **dict.fromkeys(
        ("workspace_write", "write", "edit", "default", "auto", "inherit", "full", "full_access"), EDIT
    ),
}


def _permission(value: object) -> object:
    if (known := _PERMISSIONS.get(fold_key(value))) is None:
        raise ValueError(f"unknown permissions {value!r}. {nearest(str(value), [READ_ONLY, EDIT])}")
    return known


def _names(value: object) -> list[str]:
    """A task may be named by its number."""
    return [str(item) for item in items(value)]


Wait = Annotated[
    float,
    Field(ge=0, description=f"Seconds to wait, at most {LONGEST_WAIT_S}. On expiry the child goes on."),
    AfterValidator(lambda seconds: min(seconds, LONGEST_WAIT_S)),
]
RunId = Annotated[str, Field(description="A run_id from spawn_agent or list_runs.")]
WorkTags = Annotated[Tags, Field(description="One to five short words for the kind of work, such as bugfix.")]


class Routed(Wish):
    provider: str | None = Field(default=None, description="An id from list_agents. Leave it to the router.")
    model: str | None = Field(default=None, description="One of that provider's models; see get_agent.")
    reasoning: str | None = Field(default=None, description="A reasoning level that the model has.")
    fast: bool | None = Field(default=None, description="The vendor's paid speed tier.")


class Fallback(Routed):
    @classmethod
    def reshape(cls, data: object) -> object:
        return {"provider": data} if isinstance(data, str) else data


class TaskArguments(Routed):
    prompt: Text | None = Field(default=None, description="The whole task. The child sees nothing else.")
    name: Text | None = Field(
        default=None, max_length=64, description="A short label, for `after` and the user's board."
    )
    tags: WorkTags = ()
    scope: Scope = Field(default=(), description="Globs from the repository's root that it may change.")
    checks: Many[Check] = Field(default=(), description="Shell commands that must pass on its result.")
    after: Annotated[tuple[str, ...], BeforeValidator(_names)] = Field(
        default=(),
        description="Names of other tasks in this call. It waits for them, starts from their checked results,"
        " and may share their scope.",
    )
    optional: bool = Field(
        default=False, description="It joins the result only if verified; its failure holds nothing up."
    )
    read_only: bool = Field(default=False, description="Research or review: its answer is the result.")
    permissions: Annotated[str, BeforeValidator(_permission)] | None = Field(
        default=None, description=f"`{READ_ONLY}` or `{EDIT}`. A child never gets more than its own checkout."
    )
    fallbacks: Many[Fallback] = Field(default=(), description="Routes to try in turn if it can't start.")
    retry_on: Word[Literal["startup", "any-failure"]] = Field(
        default="startup", description="`any-failure` also falls back after it has acted; give retry_reason."
    )
    retry_reason: str | None = Field(default=None, description="Why repeating its side effects is safe.")
    best_of: int = Field(
        default=1, ge=1, le=MAX_BEST_OF, description="Run it on this many routes; one lands."
    )

    @classmethod
    def reshape(cls, data: object) -> object:
        return {"prompt": data} if isinstance(data, str) else data


class Spawn(TaskArguments):
    tasks: Many[TaskArguments] = Field(
        default=(),
        description="Several tasks, instead of prompt. They run at once, unless ordered with `after`."
        " Other fields are defaults.",
    )
    start: str | None = Field(
        default=None,
        alias="from",
        description="A commit to start from, `worktree` for uncommitted edits, or a run_id or"
        " delegation_id. A read-only task is then given that result and its diff to review.",
    )
    background: bool = Field(default=False, description="Return at once; call wait_for_agent later.")
    timeout_s: Wait = DEFAULT_WAIT_S


class Verify(UserModel):
    range: str | None = Field(
        default=None,
        description="As git diff reads it, such as main..HEAD. By default: the files as they are now,"
        " uncommitted ones included, against the point where the branch left the default one.",
    )
    checks: Many[Text] = Field(
        default=(), description="Shell commands that must pass. By default, the repository's."
    )
    tags: WorkTags = ()
    background: bool = Field(default=False, description="Return at once; call wait_for_agent later.")
    timeout_s: Wait = DEFAULT_WAIT_S


class Nothing(UserModel):
    pass


class Tagged(UserModel):
    tags: WorkTags = ()


class OneAgent(Tagged):
    id: str = Field(description="A provider's id from list_agents.")


class _ById(UserModel):
    @classmethod
    def reshape(cls, data: object) -> object:
        """Results name a `delegation_id`, and models hand it back under that name."""
        if isinstance(data, dict) and "delegation_id" in data:
            return {
                "run_id": data["delegation_id"],
                **{k: v for k, v in data.items() if k != "delegation_id"},
            }
        return data


class OneRun(_ById):
    run_id: RunId


class Stop(OneRun):
    drop: bool | None = Field(
        default=None,
        description="True: go on without this run and those that come after it, even if it has already ended."
        " False: the result waits until it is requeued.",
    )


class Resuming(OneRun):
    background: bool = Field(default=False, description="Return at once; call wait_for_agent later.")
    timeout_s: Wait = DEFAULT_WAIT_S


class Waiting(_ById):
    run_id: RunId | None = None
    run_ids: Many[str] = Field(default=(), description="Several runs, to wait for all of them in one call.")
    timeout_s: Wait = DEFAULT_WAIT_S


class Diff(_ById):
    run_id: str = Field(description="A run_id, or a delegation_id for the combined result.")
    paths: Many[str] = Field(default=(), description="Only these files.")
    offset: int = Field(default=0, ge=0, description="The next_offset of a diff that was cut short.")


class SendBack(Routed):
    run_id: RunId
    feedback: str = Field(default="", description="What to do differently, or the answer to its question.")
    marks: bool = Field(default=False, description="Also send the lines that no test ran or would miss.")
    scope: Scope = Field(default=(), description="Further globs that it may change.")
    fresh: bool = Field(default=False, description="Start from the base, not from its last files.")
    background: bool = Field(default=False, description="Return at once; call wait_for_agent later.")
    timeout_s: Wait = DEFAULT_WAIT_S


class Unpin(UserModel):
    tags: WorkTags


class Preference(Routed):
    tags: WorkTags
    provider: str = Field(description="An id from list_agents.")


def schema_of(model: type[UserModel]) -> dict[str, Any]:
    """A JSON schema in the plain subset that every client's model API takes: no references, no nulls."""
    whole = model.model_json_schema()
    known = whole.pop("$defs", {})
    known["Check"] = {"type": "string"}

    def plain(node: dict[str, Any]) -> dict[str, Any]:
        node = dict(node)
        if choices := node.pop("anyOf", None):
            node = {**next(choice for choice in choices if choice.get("type") != "null"), **node}
        if name := node.pop("$ref", None):
            node = {**known[name.rpartition("/")[2]], **node}
        if "items" in node:
            node["items"] = plain(node["items"])
        if "properties" in node:
            node["properties"] = {key: plain(value) for key, value in node["properties"].items()}
        empty = {"default"} if node.get("default", 0) in (None, [], "") else set()
        return {
            key: value for key, value in node.items() if key not in {"title", "additionalProperties", *empty}
        }

    return plain(whole)
