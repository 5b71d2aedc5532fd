"""Cases in, a pandas frame out: one row for each case under each approach."""

import copy
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from toolkit import clock
from toolkit.evaluation import scoring
from toolkit.evaluation.approaches import APPROACHES, Approach
from toolkit.evaluation.cases import Case
from toolkit.models import Model
from toolkit.reference import StepLimit
from toolkit.world import World

if TYPE_CHECKING:
    import pandas as pd


def evaluate(
    model: Model,
    cases: Sequence[Case],
    approaches: Mapping[str, Approach] = APPROACHES,
    progress: bool = False,
) -> "pd.DataFrame":
    """Run the real code against the model's replies, and score what happened."""
    # Imported here, since the process that runs checks loads this package and needs neither.
    import pandas as pd
    from tqdm import tqdm

    # One approach at a time, which keeps a local server's prompt cache warm.
    jobs = [(name, case) for name in approaches for case in cases]

    async def run_all() -> list[dict[str, Any]]:
        return [
            {"approach": name} | await run_case(model, case, approaches[name])
            for name, case in tqdm(jobs, unit="case", disable=not progress)
        ]

    frame = pd.DataFrame(clock.run(run_all()))
    return frame.astype({"approach": pd.CategoricalDtype(list(approaches))})


async def run_case(
    model: Model, case: Case, approach: Approach, world: World | None = None
) -> dict[str, Any]:
    world = world or World(case.faults)
    registry, messages = approach.registry(world), [{"role": "system", "content": approach.system}]
    loop = approach.start()
    start, earlier = clock.now(), len(model.exchanges)
    try:
        for turn in case.turns:
            messages.append({"role": "user", "content": turn})
            answer: str | None = await loop(
                model.async_client, model.name, messages, registry, approach.protocol
            )
    except StepLimit:
        answer = None
    except Exception as error:
        error.add_note(f"In case {case.id}:")
        raise
    seconds, exchanges = clock.now() - start, model.exchanges[earlier:]
    del model.exchanges[earlier:]
    first_reply = copy.deepcopy(exchanges[0].reply["choices"][0]["message"])
    usages = [exchange.reply.get("usage") or {} for exchange in exchanges]
    model_seconds = sum(exchange.seconds for exchange in exchanges)
    failure = scoring.failure(case, world.log, answer)
    return {
        "case": case.id,
        "kind": case.kind,
        "language": case.language,
        "tools": len(case.calls),
        "plain": case.plain,
        "first_call_success": scoring.first_call_success(
            case, approach.protocol.read_calls(first_reply)
        ),
        "facts_held": scoring.facts_held(case, answer),
        "task_success": not failure,
        "unwanted_side_effects": scoring.unwanted_side_effects(case, world.log),
        "failure": failure,
        "requests": len(exchanges),
        "seconds": round(seconds, 3),
        "model_seconds": round(model_seconds, 3),
        "tool_seconds": round(seconds - model_seconds, 3) + 0.0,
        "prompt_tokens": sum(usage.get("prompt_tokens") or 0 for usage in usages),
        "completion_tokens": sum(usage.get("completion_tokens") or 0 for usage in usages),
        "ran": world.log,
        "answer": answer,
        "messages": messages,
    }
