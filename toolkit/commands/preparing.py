"""From `workbook compare`'s options to what will run. Every file is read before any request."""

import datetime as dt
from dataclasses import dataclass, replace
from pathlib import Path

import click

from toolkit.errors import InputError
from toolkit.evaluation import APPROACHES, Approach, Case, load_cases
from toolkit.evaluation.own_agent import OwnAgent
from toolkit.evaluation.own_specs import OwnService
from toolkit.evaluation.own_tools import load_tools
from toolkit.evaluation.worlds import for_own_tools
from toolkit.files import read_text
from toolkit.models import EndpointError, Live, Recorded, choosing
from toolkit.models.live import SETTINGS
from toolkit.world import SYSTEM, TODAY

NO_CALLS = {
    "are ignored": "The probe got no native call back: this model or server may ignore `tools`.",
    "are refused": "The endpoint refuses `tools`, so the native approaches are left out.",
}


@dataclass
class Options:
    cases: str | None
    tools: Path | None
    agent: Path | None
    system: Path | None
    today: dt.datetime | None
    approaches: tuple[str, ...]
    base_url: str | None
    model: str | None
    api_key_env: str | None
    at_once: int
    timeout: float
    max_tokens: int | None
    record: Path | None
    min_success: float | None
    report: Path | None
    csv: Path | None
    as_json: bool


@dataclass
class Prepared:
    model: Recorded
    cases: list[Case]
    approaches: dict[str, Approach]
    live: Live | None
    warning: str  # from the probe
    agent: OwnAgent | None  # scored beside each approach


def prepare(folder: Path, options: Options) -> Prepared:
    _check_outputs(options)
    names, cases, live = _names(options), _cases(options), _live(options)
    system = read_text(options.system).strip() if options.system else None
    agent = OwnAgent.from_file(options.agent) if options.agent else None
    if agent and not (live or options.record):
        agent.use_recorded_prompt()
    native = _probe(live) if live else "work"
    warning = NO_CALLS.get(native, "") if any(n.startswith("native") for n in names) else ""
    if warning:
        click.echo(warning, err=True)
    names = [name for name in names if native != "are refused" or not name.startswith("native")]
    if not names:
        raise InputError("Nothing is left to run. Try --approach prompt.")
    model = _recording(folder, options, cases, live)
    approaches = _approaches(names, options, _own_tools(cases), system, model)
    return Prepared(model, cases, approaches, live, warning, agent)


def _check_outputs(options: Options) -> None:
    inputs = options.cases, options.tools, options.agent, options.system
    named = {Path(path).resolve() for path in inputs if path}
    for output in filter(None, (options.report, options.csv)):
        if output.resolve() in named:
            raise InputError(f"{output} is named twice, and would be overwritten.")
        named.add(output.resolve())
        output.parent.mkdir(parents=True, exist_ok=True)  # fail now, not after the run


def _names(options: Options) -> list[str]:
    usual = [name for name in APPROACHES if APPROACHES[name].pieces or not options.agent]
    names = list(dict.fromkeys(name.strip().lower() for name in options.approaches or usual))
    if unknown := [name for name in names if name not in APPROACHES]:
        raise InputError(f"No approach {unknown[0]!r}. Choose from {', '.join(APPROACHES)}.")
    return names


def _cases(options: Options) -> list[Case]:
    if options.tools and not options.cases:
        raise InputError("--tools needs --cases: the course's own cases are for its own tools.")
    key_variable = options.api_key_env or "".join(choosing.live_setting()[2:])
    tools = load_tools(options.tools, key_variable) if options.tools else {}
    cases = load_cases(options.cases or "test", tools)
    if options.today and not _own_tools(cases):
        raise InputError(f"--today is for tools of your own. The practice tools live on {TODAY}.")
    real = [
        n for n, s in tools.items() if isinstance(s, OwnService) and s.runs and not s.side_effect
    ]
    if real:
        click.echo(f"These run for real, unless in SIDE_EFFECTS: {', '.join(real)}.", err=True)
    return cases


def _own_tools(cases: list[Case]) -> bool:
    return any(isinstance(service, OwnService) for service in cases[0].services.values())


def _live(options: Options) -> Live | None:
    given = [options.base_url, options.model, options.api_key_env]
    base_url, model, key, *_ = given if any(given) else [*choosing.live_setting(), None, None, None]
    if not (base_url and model):
        if any(given):
            raise InputError("Going live takes both --base-url and --model.")
        return None
    settings = SETTINGS | ({"max_tokens": options.max_tokens} if options.max_tokens else {})
    limits = {"timeout": options.timeout, "at_once": options.at_once}
    return choosing.connect(base_url, model, key, settings=settings, **limits)


def _probe(live: Live) -> str:
    click.echo(f"Probing {live.address}", err=True)
    try:
        return choosing.probe(live)
    except EndpointError as error:
        raise InputError(str(error)) from None


def _recording(folder: Path, options: Options, cases: list[Case], live: Live | None) -> Recorded:
    if not live:
        return Recorded(options.record) if options.record else Recorded()
    scratch = choosing.kept_in(folder, live, [case.turns for case in cases], options.today)
    model = Recorded(options.record or scratch, live)
    if options.max_tokens not in (None, fixed := model.manifest["settings"].get("max_tokens")):
        raise InputError(f"{model.folder} was begun with {fixed} tokens. Use another folder.")
    return model


def _approaches(
    names: list[str], options: Options, own_tools: bool, system: str | None, model: Recorded
) -> dict[str, Approach]:
    today = TODAY
    if own_tools:  # by default the day of the recording, so that it still replays tomorrow
        today = (options.today or dt.datetime.fromisoformat(model.manifest["date"])).date()
    if system is not None:
        system += " Today is {today}." if options.today and "{today}" not in system else ""
        system = system.replace("{today}", str(today))

    def adapted(approach: Approach) -> Approach:
        if own_tools:
            return for_own_tools(approach, today, system)
        return replace(approach, system=SYSTEM if system is None else system)

    return {name: adapted(APPROACHES[name]) for name in names}
