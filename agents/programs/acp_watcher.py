"""What an ACP agent reports while it works, and the answers to what it asks leave for."""

from pathlib import Path

from ...domain.activity import LineKind
from .faults import kind_of
from .journals import Journal
from .link import Event
from .program import Quirks
from .tools import change_counts, subject_of
from .turn import Turn

_WRITING = ("edit", "delete", "move")
_HARMLESS = ("read", "search", "think", "fetch")
_KINDS: dict[str, LineKind] = {"read": "read", "fetch": "read", "search": "search", "execute": "run"}


class AcpWatcher:
    def __init__(self, turn: Turn, quirks: Quirks) -> None:
        self._turn, self._quirks = turn, quirks
        self._calls: dict[str, Event] = {}
        self._shown: set[str] = set()
        self._message_id: str | None = None
        self.refusals = 0
        self._doubtful = ""
        """What looks like the program's report of a failure. It is the model's own text if more follows."""

    def complaint(self, line: str) -> None:
        if self._quirks.retry_log and (found := self._quirks.retry_log.search(line)):
            self._turn.retrying(found[1])

    def update(self, update: Event) -> None:
        turn = self._turn
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}} if text:
                self._message(text, update.get("messageId"))
            case {"sessionUpdate": "agent_thought_chunk", "content": {"text": str(text)}}:
                if not self._is_retry(text):
                    turn.say("thinking", text.removeprefix("****\n"))
            case {"_meta": {"opencode/retry": {"error": {"message": str(message)} as error}}}:
                body = (error.get("response") or {}).get("body", "")
                kind = kind_of(f"{error.get('type')} {message} {body}", error.get("status"))
                turn.retrying(message, kind, error.get("retryAfterMs", 0) / 1000)
            case {"sessionUpdate": "tool_call" | "tool_call_update"}:
                self._release_doubtful()
                self._progress(update)
            case {"sessionUpdate": "usage_update", "cost": {"amount": amount, "currency": "USD"}}:
                self._running_cost(float(amount))

    def _is_retry(self, text: str) -> bool:
        found = self._quirks.retry_text.fullmatch(text) if self._quirks.retry_text else None
        if found:
            self._turn.retrying(found[1])
        return found is not None

    def _message(self, text: str, message_id: str | None) -> None:
        if self._is_retry(text):
            return
        if self._quirks.own_notice and (found := self._quirks.own_notice.fullmatch(text)):
            self._turn.notice(f"{self._turn.title}: {found[1]}")
            return
        self._release_doubtful()
        if message_id != self._message_id:
            self._message_id = message_id
            self._turn.end_message()
        if self._quirks.error_text and self._quirks.error_text.fullmatch(text):
            self._doubtful = text
        else:
            self._turn.say("text", text)

    def _release_doubtful(self) -> None:
        text, self._doubtful = self._doubtful, ""
        if text:
            self._turn.say("text", text)

    def end_turn(self) -> None:
        self._turn.end_message()
        if self._doubtful:
            raise self._turn.failure(self._doubtful)

    def _running_cost(self, amount: float) -> None:
        turn = self._turn
        if amount and type(turn.journal) is Journal:
            turn.meter.settle_cost(amount - (turn.earlier.cost if turn.earlier else 0))
            turn.remember(amount)

    def _known(self, update: Event) -> Event:
        """An update holds only what has changed of its call."""
        call = self._calls.setdefault(update["toolCallId"], {})
        call |= {name: value for name, value in update.items() if value}
        return call

    def _progress(self, update: Event) -> None:
        call, key = self._known(update), update["toolCallId"]
        status, kind = call.get("status", "pending"), call.get("kind")
        over = status in ("completed", "failed")
        # What is pending may still lack its arguments, and an edit gets its diff at the end.
        if key not in self._shown and (over or (status == "in_progress" and kind not in _WRITING)):
            self._shown.add(key)
            self._show(call)
        if over:
            if kind == "execute" or status == "failed":
                texts = (part["content"].get("text", "") for part in _parts(call, "content"))
                self._turn.output("\n".join(texts))
            del self._calls[key]

    def _show(self, call: Event) -> None:
        turn, kind, title = self._turn, call.get("kind"), call.get("title", "")
        if kind not in _WRITING:
            subject = subject_of(call.get("rawInput")) if kind in _KINDS else ""
            turn.tool(_KINDS.get(kind or "", "tool"), subject or title)
        elif call["status"] == "failed":
            turn.tool("tool", f"failed to edit {', '.join(_paths(call)) or title}")
        elif diffs := _parts(call, "diff"):
            for diff in diffs:
                turn.tool("edit", diff["path"], *change_counts(diff.get("oldText") or "", diff["newText"]))
        else:
            written = change_counts("", call.get("rawInput", {}).get("content", ""))
            turn.tool("edit", ", ".join(_paths(call)) or title, *written)

    def permission(self, asked: Event) -> Event:
        call = self._known(asked["toolCall"])
        allowed = self._allows(call)
        if not allowed:
            self.refusals += 1
            self._turn.notice(f"twokey refused: {call.get('title') or call.get('kind')}")
        elif call.get("kind") == "execute":
            # Some agents say no more of a command until it has ended.
            self._progress({"toolCallId": call["toolCallId"], "status": "in_progress"})
        # "Always" could be saved in the user's own settings.
        wanted = "allow_once" if allowed else "reject_once"
        option = next((option for option in asked["options"] if option["kind"] == wanted), None)
        return {"outcome": "selected", "optionId": option["optionId"]} if option else {"outcome": "cancelled"}

    def _allows(self, call: Event) -> bool:
        job, kind = self._turn.job, call.get("kind")
        if job.brief.read_only:
            return kind in _HARMLESS or (kind not in _WRITING and job.jail.level != "guard")
        if kind in _WRITING and job.jail.level == "guard":
            return all(job.jail.may_write(Path(job.folder, path)) for path in _paths(call))
        return True


def _parts(call: Event, kind: str) -> list[Event]:
    return [part for part in call.get("content", ()) if part["type"] == kind]


def _paths(call: Event) -> list[str]:
    places = (*call.get("locations", ()), *_parts(call, "diff"))
    return list(dict.fromkeys(place["path"] for place in places))
