"""The life of a drafting or a hardening. All that it knows is in the event log, so it can stop anywhere."""

import asyncio

from ...domain import events as e
from ...domain.planning import BLOCKED, UNUSABLE, Planning, Product, Question, Reopening, Status, Step
from ...domain.text import count, one_line, some
from ...planning.stages.briefs import material_for
from ...planning.stages.findings import holds, standing
from ...planning.stages.steps import USERS_STAGES, Part, has_agent, parts_of
from ...planning.stages.track import next_parts, reopened_steps
from ...store.database import StoreError
from ...workspace.threads import in_thread
from ..runner.context import Run
from ..runner.recovery import rescue
from .asking import Blocked, Stopped, Unusable, ask, enqueue
from .bundle import write_bundle
from .probing import run_probes, with_checks


def advance(run: Run) -> None:
    """Start whatever is next, unless a step is under way or only the user can move things on."""
    d, planning = run.state, run.state.planned
    if run.tasks or d.ending or d.interruption is not None or planning.halt or planning.waiting:
        return
    parts = next_parts(d)
    if not parts and keep(run):
        run.record(e.Closed(state="completed"))
    if not d.lanes:
        # The board reaches a delegation through its lanes, and probes may take a while.
        enqueue(run, next(part for part in parts_of(d) if has_agent(d, part)))
    for part in parts:
        run.tasks[part.name] = asyncio.ensure_future(_guarded(run, part))


def keep(run: Run, *events: e.Event) -> bool:
    """Record these, and bring the bundle up to date. False, and a halt, if it can't be written."""
    run.record(*events)
    try:
        if run.state.proposal.bundle:
            write_bundle(run.state)
    except OSError as error:
        halt(run, f"The bundle can't be written: {error}.")
        return False
    return True


def halt(run: Run, reason: str) -> None:
    queued = [lane.name for lane in run.state.lanes if lane.status == "queued" and lane.name not in run.tasks]
    run.record(*(e.LaneStopped(lane=name, reason=reason) for name in queued), e.Halted(reason=reason))


def block(run: Run, part: Part, reason: str, status: Status = BLOCKED) -> None:
    """The parent never stands in for an agent. Only a helper can be done without."""
    run.record(e.StepRecorded(step=run.state.planned.step(part.name).but(status=status, message=reason)))
    if part.optional:
        run.record(e.LaneDropped(lane=part.name))
    elif not part.stage:
        halt(run, f"No plan. {reason}")
    else:
        trouble = "is blocked" if status == BLOCKED else "has no result"
        halt(run, f"Stage {part.stage} ({part.name}) {trouble}. {reason}")
    keep(run)


async def _guarded(run: Run, part: Part) -> None:
    try:
        await (_probe(run, part) if part.name == "probes" else _work(run, part))
    except Stopped:
        pass
    except Blocked as error:
        block(run, part, str(error))
    except Unusable as error:
        block(run, part, str(error), UNUSABLE)
    except StoreError:
        raise
    except Exception as error:
        cause = run.cause(error)
        for lane in run.state.lanes:
            if lane.name == part.name and lane.status == "queued":
                run.record(e.LaneStopped(lane=lane.name, reason=cause))
            elif lane.name == part.name and lane.active:
                await in_thread(rescue, run, lane.name, cause)
        block(run, part, cause)


async def _produce(run: Run, part: Part) -> Step:
    d = run.state
    step = Step(name=part.name, status="in_progress", round=len(d.planned.reopenings) + 1)
    if not has_agent(d, part):
        return step.but(message="" if part.name == "probes" else "The user's plan stands for this stage.")
    step = step.but(shown=tuple(material_for(d, part)))
    if not keep(run, e.StepRecorded(step=step)):
        raise Stopped
    product, attempt = await ask(run, part)
    return step.but(product=product, attempt=attempt)


async def _work(run: Run, part: Part) -> None:
    step = await _produce(run, part)
    product = step.product
    if question := _question(run.state.planned, step):
        keep(run, e.StepRecorded(step=step), e.UserAsked(question=question))
    elif product.verdict == "rejected":
        _reject(run, step, "H", product.reopen)
    elif part.name == "compile" and not product.code_ready:
        _reject(run, step, "J", None)
    elif part.name == "compile":
        keep(run, *conclusion(run.state.planned, step))
    else:
        keep(run, e.StepRecorded(step=step.but(status="complete")))


def conclusion(planning: Planning, compiled: Step) -> list[e.Event]:
    """J has found the plan ready. It is, unless a failed probe or a contradiction is still open."""
    ready = compiled.but(status="complete")
    held = holds(planning.with_step(ready))
    if not held:
        return [e.StepRecorded(step=ready)]
    why = some((f"{point.label} {point.kind}: {one_line(point.text, 200)}" for point in held), 3)
    return [
        e.StepRecorded(step=compiled.but(status="rejected")),
        e.Halted(reason=f"The plan is held back. {why}"),
    ]


def _question(planning: Planning, step: Step) -> Question | None:
    product: Product = step.product
    if product.questions:
        return Question(kind="questions", step=step.name, items=product.questions)
    if product.request and planning.commission.attended:
        items = (product.request, *(f"Not: {text}" for text in product.non_goals))
        return Question(kind="request", step=step.name, items=items)
    return None


def reopening(planning: Planning, name: str, by: str, stage: str) -> list[e.Event]:
    found = (point.marked for point in (*holds(planning), *standing(planning, name)))
    reasons = tuple(dict.fromkeys((*found, *planning.step("readiness").product.conditions)))
    return [
        e.StageReopened(reopening=Reopening(stage=stage, by=by, reasons=reasons)),
        *(e.StepRecorded(step=step) for step in reopened_steps(planning, stage)),
    ]


def _reject(run: Run, step: Step, by: str, stage: str | None) -> None:
    step = step.but(status="rejected")
    planning = run.state.planned.with_step(step)
    commission, done = planning.commission, len(planning.reopenings)
    why = some((one_line(point.text, 200) for point in standing(planning, step.name)), 3)
    if stage is None:
        end = "Stage J finds the plan not ready."
    elif commission.light and stage in USERS_STAGES:
        end = f"Stage H rejects the plan and reopens stage {stage}, which is yours: revise the plan."
    elif done >= commission.rounds:
        end = f"Stage H rejects the plan and reopens stage {stage}, after {count(done + 1, 'round')}."
    else:
        end = ""
    events: list[e.Event] = [e.StepRecorded(step=step)]
    if stage:
        events += reopening(planning, step.name, by, stage)
    if end:
        events.append(e.Halted(reason=f"{end} {why}".strip()))
    keep(run, *events)  # In one transaction, so that a crash can't win the run a further round.


async def _probe(run: Run, part: Part) -> None:
    step = run.state.planned.step(part.name)
    if not (step.status == "in_progress" and step.product.probes):
        step = await _produce(run, part)
        probes = with_checks(run.state, step.product.probes, run.site.level != "guard")
        step = step.but(product=Product(probes=probes))
        keep(run, e.StepRecorded(step=step))
    if unseen := [probe.run for probe in step.product.probes if probe.run and probe.approved is None]:
        keep(
            run,
            e.UserAsked(question=Question(kind="probes", step=step.name, items=(*dict.fromkeys(unseen),))),
        )
        return
    product = Product(probes=await run_probes(run, step.product.probes))
    keep(run, e.StepRecorded(step=step.but(status="complete", product=product)))
