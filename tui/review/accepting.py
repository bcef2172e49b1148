"""The way to consent: picking hunks, lanes or a contender, and having that verified first."""

from collections.abc import Callable

from ...coordinator.api.review import PatchFolder
from ...domain.requests import Amend, Select
from ...domain.text import some
from ...domain.words import lane_status
from ..choosing import ChooseSome
from ..dialogs import Choose
from ..literal import MUTED, joined, line
from ..signs import lane_sign
from .consent import ConsentScreen
from .contest import ContestScreen, Pick
from .margin import totals
from .options import contest_of, takeable
from .panes import Panes
from .picks import Picks
from .subject import Position, offered


class Accepting(Panes):
    _awaited: str | None = None
    """The subset for which consent opens as soon as it is the candidate."""

    def present(self) -> None:
        super().present()
        self._carry_picks()
        if self._awaited and self.subject.candidate and self.subject.tree == self._awaited:
            self._awaited = None
            self._open_consent()

    def action_pick(self) -> None:
        section, index = self.diff.section, self.diff.document.line_at(self.diff.view.cursor)
        path, patch = section.file.path, None if self.diff.files.has_focus else section.patch
        if patch is None or index is None or patch.hunk_count < 2 or patch.retyped:
            self._pick(self.picks.toggle_file(path))
        elif (hunk := patch.hunk_of(index)) is None:
            self.notify("These lines are unchanged. Go to a hunk with }.", severity="warning")
        else:
            self._pick(self.picks.toggle_hunk(path, hunk, patch.hunk_count))

    def action_pick_all(self) -> None:
        self._pick(self.picks.toggle_all([file.path for file in self.subject.files]))

    def _pick(self, picks: Picks) -> None:
        notes = self.session.notes
        chosen = {path for path, _ in picks.left_out.items() ^ self.picks.left_out.items()}
        self._note_picks(picks, lost=notes.lost - chosen, cut=notes.cut - chosen)

    def _note_picks(self, picks: Picks, **more: frozenset[str]) -> None:
        base, tree = self.subject.base, self.subject.tree
        self.note(picked_base=base, picked_from=tree, left_out=picks.left_out, subset=None, **more)
        self.annotate()

    @property
    def picks_are_behind(self) -> bool:
        notes = self.session.notes
        return self.can_pick and bool(notes.left_out) and notes.picked_from != self.subject.tree

    def _carry_picks(self, then: Callable[[], object] = lambda: None) -> None:
        """What was left out must not come back unnoticed when the result changes."""
        notes, base, tree = self.session.notes, self.subject.base, self.subject.tree

        def carried(kept: dict[str, frozenset[int] | None], lost: set[str]) -> None:
            if self.picks_are_behind and self.subject.tree == tree:
                self._note_picks(Picks(kept), lost=self.session.notes.lost | lost)
                if back := [file.path for file in self.subject.files if file.path in lost]:
                    self.notify(f"Hunks of {some(back)} changed. Pick them again.", severity="warning")
            then()

        if not (tree and self.picks_are_behind):
            return
        if tree == notes.subset:
            self._note_picks(Picks(), cut=notes.cut.union(notes.left_out))
        else:
            self.call(
                lambda: self.session.carried(notes, base, tree),
                lambda found: carried(*found),
                failed=lambda _: carried({}, set(notes.left_out)),
            )

    def action_accept(self) -> None:
        d, lane, result = self.d, self.subject.lane, offered(self.d)
        if result is None and len(d.lanes) == 1:
            self._accept_lanes((d.lanes[0].name,))
        elif lane and lane.spec.best_of > 1 and lane not in (result.lanes if result else ()):
            self.action_compare()
        elif result is None:
            self.action_lanes()
        elif lane and lane in takeable(d) and result.lanes != (lane,):
            whole = f"The combined result: {totals(result.files)}"
            options = [(whole, ()), (f"Only lane {lane.name}: {totals(lane.files)}", (lane.name,))]
            self.push(Choose("Accept what?", options), self._accept_lanes)
        else:
            self._accept_result()

    def _accept_lanes(self, lanes: tuple[str, ...]) -> None:
        def selected() -> None:
            self.call(self.feed.poll, lambda _: self._accept_result())

        if lanes:
            self.request(self.client, self.feed.id, Select(lanes=lanes), selected)
        else:
            self._accept_result()

    def _accept_result(self) -> None:
        self.move_to(Position())
        if self.picks_are_behind:
            self._carry_picks(self._accept_result)
            return
        candidate, left_out = self.subject.candidate, self.picks.left_out
        if not (candidate and left_out):
            self._open_consent()
            return

        def cut() -> tuple[str, frozenset[str]]:
            return self.session.subset(candidate.base, candidate.tree, left_out), self.session.opened_in(
                candidate.tree
            )

        def verify(made: tuple[str, frozenset[str]]) -> None:
            self._awaited, opened = made
            self.note(subset=self._awaited, opened={**self.session.notes.opened, self._awaited: opened})
            self.ask(Amend(tree=self._awaited, of=candidate.tree, how="subset"))

        self.call(cut, verify, latest="subset")

    def _open_consent(self) -> None:
        def ask(opened: frozenset[str]) -> None:
            if result and self.is_active:
                self.push(
                    ConsentScreen(self.feed, self.session, result, opened, self.watching.outside),
                    self._consented,
                )

        if (result := offered(self.d)) and (tree := result.tree):
            self.call(lambda: self.session.opened_in(tree), ask, latest="consent")

    def _consented(self, _: bool) -> None:
        if self.subject.judgement:
            self.note(message=None, lost=frozenset(), cut=frozenset())
            self.call(PatchFolder(self.session).put_away, failed=lambda _: None)

    def _select(self, lanes: tuple[str, ...]) -> None:
        self.ask(Select(lanes=lanes))
        self.move_to(Position())

    def action_lanes(self) -> None:
        lanes = takeable(self.d)
        facts = ((f"{lane_status(lane)} · {totals(lane.files)}", MUTED) for lane in lanes)
        labels = (
            joined(lane_sign(x), line(x.name), said, by=" ") for x, said in zip(lanes, facts, strict=True)
        )
        options = [(label, lane.name) for label, lane in zip(labels, lanes, strict=True)]
        ticked = self.d.selected or [lane.name for lane in lanes if lane.verdict != "rejected"]
        message = "The ticked lanes are verified together; then accept them with a. The others stay open."
        self.push(ChooseSome("Lanes to accept", message, options, ticked), self._select)

    def action_compare(self) -> None:
        self.push(ContestScreen(self.d, contest_of(self.subject) or ""), self._take_contender)

    def _take_contender(self, pick: Pick) -> None:
        d = self.d
        if pick.only_read or not self.feed.live:
            self.move_to(Position(pick.lane))
        elif d.candidate and pick.lane in d.candidate.lanes:
            self.move_to(Position())
        else:
            others = map(d.lane, d.candidate.lanes) if d.candidate else takeable(d)
            contest = d.lane(pick.lane).spec.name
            self._select((pick.lane, *(lane.name for lane in others if lane.spec.name != contest)))
