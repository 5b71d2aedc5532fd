"""Cases in, a pandas frame out: one row for each case under each approach."""

import sys
import threading
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from multiprocessing.pool import ThreadPool
from typing import TYPE_CHECKING

from toolkit import clock
from toolkit.evaluation import scoring
from toolkit.evaluation.approaches import APPROACHES, Approach
from toolkit.evaluation.cases import Case
from toolkit.evaluation.tap import FirstReplyOnly, Tap
from toolkit.language import tr
from toolkit.leaving import abandonable
from toolkit.models import EndpointError, Model
from toolkit.reference import StepLimit, quirks
from toolkit.reference.calls import Json
from toolkit.world import World

if TYPE_CHECKING:
    import pandas as pd

GIVE_UP_AFTER = 12  # failures of the provider in a row
MOST_STEPS = 6  # the scheduler's own limit, which is the highest of the loops'
LONG_RUN = 20  # live runs, from which on their number is announced


def evaluate(
    model: Model,
    cases: Sequence[Case],
    approaches: Mapping[str, Approach] = APPROACHES,
    progress: bool = False,
) -> "pd.DataFrame":
    """Run the real code against the model's replies, and score what happened.

    A run that the provider failed gets no row. It is listed in `frame.attrs["provider_failures"]`.
    """
    # Imported here, since the process that runs checks loads this package and needs neither.
    import pandas as pd
    from tqdm import tqdm

    # One approach at a time, which keeps a local server's prompt cache warm.
    jobs = [(name, case) for name in approaches for case in cases]
    first_only = any(case.first_only for case in cases)
    if model.live:
        progress = progress or len(jobs) >= LONG_RUN
        announce(model, jobs, approaches, first_only, aloud=progress)
    taps, ended = threading.local(), threading.Event()

    async def run_job(name: str, case: Case) -> Json:
        if not hasattr(taps, "tap"):
            taps.tap = Tap(model, first_only, ended)
        try:
            return {"approach": name} | await run_case(taps.tap, case, approaches[name])
        except EndpointError as error:
            return {"approach": name, "case": case.id, "error": str(error), "status": error.status}

    async def in_turn() -> list[Json]:
        return [await run_job(*job) for job in jobs]

    @abandonable()
    def in_thread(job: tuple[str, Case]) -> Json:
        return clock.run(run_job(*job))

    def finished() -> Generator[Json, None, None]:
        if not model.live:
            yield from clock.run(in_turn())
        else:
            with ThreadPool(model.at_once) as pool:  # of daemon threads, so Ctrl-C waits for none
                try:
                    yield from pool.imap(in_thread, jobs)
                finally:
                    ended.set()

    rows, failures, streak = list[Json](), list[Json](), 0
    with closing(finished()) as runs:  # after an error, no further run may start and cost money
        for row in tqdm(runs, total=len(jobs), unit="run", disable=not progress):
            (failures if "error" in row else rows).append(row)
            # A 400 is about one request, and says nothing of the next approach's.
            streak = streak + 1 if row.pop("status", 400) != 400 else 0
            if streak == GIVE_UP_AFTER or len(failures) == len(jobs):
                in_a_row = tr("That was {count} run(s) in a row.", count=streak or len(jobs))
                raise EndpointError(f"{row['error']} {in_a_row}")
    if failures:
        note = tr("The provider failed {count} run(s), which are not scored.", count=len(failures))
        print(note, file=sys.stderr)
    frame = pd.DataFrame(rows).astype({"approach": pd.CategoricalDtype(list(approaches))})
    frame.attrs["provider_failures"] = failures
    return frame


def announce(
    model: Model,
    jobs: list[tuple[str, Case]],
    approaches: Mapping[str, Approach],
    first_only: bool,
    aloud: bool,
) -> None:
    """Say how many requests a live run needs. A model that costs money may then ask for a yes."""
    usual = sum(len(c.turns) + len({(k.turn, k.step) for k in c.calls}) for _, c in jobs)
    most = sum((approaches[name].max_steps or MOST_STEPS) * len(case.turns) for name, case in jobs)
    count = tr("about {usual:,} (at most {most:,})", usual=usual, most=most)
    if first_only:
        usual, most, count = len(jobs), len(jobs), f"{len(jobs):,}"
    if aloud:
        message = tr(
            "{runs:,} runs need {count} requests, {at_once} at once, less any that are "
            "recorded already. Replies are {source}.",
            runs=len(jobs),
            count=count,
            at_once=model.at_once,
            source=model.source,
        )
        print(message, file=sys.stderr)
    model.before_run(usual, most)


async def run_case(
    model: Model, case: Case, approach: Approach, world: World | None = None
) -> Json:
    world = world or World(case.faults, services=case.services.values())
    registry, messages = approach.registry(world), [{"role": "system", "content": approach.system}]
    loop, first_only = approach.start(), getattr(model, "first_only", False)
    start, earlier, answer = clock.now(), len(model.exchanges), None
    try:
        for turn in case.turns[:1] if first_only else case.turns:
            messages.append({"role": "user", "content": turn})
            answer = await loop(
                model.async_client, model.name, messages, registry, approach.protocol
            )
    except (StepLimit, FirstReplyOnly):
        answer = None
    except Exception as error:
        error.add_note(f"In case {case.id}:")
        raise
    finally:
        exchanges = model.exchanges[earlier:]
        del model.exchanges[earlier:]
    seconds, model_seconds = clock.now() - start, sum(exchange.seconds for exchange in exchanges)
    choices = [exchange.reply["choices"][0] for exchange in exchanges]
    first = quirks.clean_reply(choices[0]["message"], choices[0].get("finish_reason"), [])
    first_calls = approach.protocol.read_calls(first)
    usages = [exchange.reply.get("usage") or {} for exchange in exchanges]
    if first_only:  # what the tools would answer was made up, and no model saw it
        failure, messages = scoring.first_step_failure(case, world.log), [*messages[:2], first]
    else:
        failure = scoring.failure(case, world.log, answer)
        if world.crashes and not failure:
            failure = "tool crashed"
    return {
        "case": case.id,
        "kind": case.kind,
        "language": case.language,
        "source": model.source,
        "tools": len(case.calls),
        "plain": case.plain,
        "first_only": first_only,
        "first_call_success": scoring.first_call_success(case, first_calls),
        "facts_held": scoring.facts_held(case, answer),
        "task_success": not failure,
        "unwanted_side_effects": scoring.unwanted_side_effects(case, world.log),
        "failure": failure,
        "outcome": scoring.outcome(failure, answer),
        "requests": len(exchanges),
        "cut_off": sum(choice.get("finish_reason") == "length" for choice in choices),
        "seconds": round(seconds, 3),
        "model_seconds": round(model_seconds, 3),
        "tool_seconds": round(seconds - model_seconds, 3) + 0.0,
        "prompt_tokens": sum(usage.get("prompt_tokens") or 0 for usage in usages),
        "completion_tokens": sum(usage.get("completion_tokens") or 0 for usage in usages),
        "expected": "; ".join(f"{call.name} {call.arguments}" for call in case.calls) or "no call",
        "crashes": ", ".join(
            f"{name} raised {type(error).__name__}" for name, error in world.crashes
        ),
        "ran": world.log,
        "answer": answer,
        "messages": messages,
    }
