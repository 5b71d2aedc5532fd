"""A comparison laid out for people: as text, as one HTML page, and as CSV."""

import base64
import re
from dataclasses import dataclass, field

import pandas as pd

from toolkit.evaluation import tables
from toolkit.evaluation.own_agent import OWN
from toolkit.evaluation.statistics import paired_test

PAIRS = [("prompt", "native"), ("prompt", "prompt+scheduler"), ("native", "native+scheduler")]
SIMPLEST_FIRST = ["native", "prompt", "native+scheduler", "prompt+scheduler"]
PAIRS += [(name, OWN + name) for name in SIMPLEST_FIRST]
SIMPLEST_FIRST += [OWN + name for name in SIMPLEST_FIRST]
LEGEND = 'In brackets: 95% intervals. "claimed": prompt only / native, as claimed in interview write-ups.'


@dataclass
class Comparison:
    frame: pd.DataFrame
    timed: pd.DataFrame | None = None  # runs whose times mean something
    notes: list[str] = field(default_factory=list)
    second: pd.DataFrame | None = None  # another model's runs
    unseen: pd.DataFrame | None = None  # runs on tools that the scheduler was not tuned on

    @property
    def origin(self) -> str:
        return f"Replies are {self.frame.source.iloc[0]}, on {self.frame.case.nunique()} cases."

    @property
    def measure(self) -> str:
        return tables.success_label(self.frame)

    def sections(self) -> dict[str, pd.DataFrame]:
        frame, price = self.frame, " and ".join(f"{yuan:g}" for yuan in tables.PRICE)
        found = {"Success": tables.success_table(frame, self.second)}
        if self.second is None:
            found["Success"] = found["Success"].drop("Works across models")
        found["How the runs ended"] = tables.outcomes(frame)
        if self.unseen is not None:
            found["On tools that the scheduler had never seen"] = tables.outcomes(self.unseen)
        if self.timed is not None:
            title = f"Latency, on {self.timed.case.nunique()} cases"
            found[f"{title}. Model time is measured, tool time simulated"] = tables.latency_table(
                self.timed
            )
        found[f"Cost, at {price} yuan for a million tokens in and out"] = tables.cost_table(frame)
        found[f"{self.measure} by kind of case"] = tables.breakdown(frame, "kind")
        found[f"{self.measure} by language"] = tables.breakdown(frame, "language")
        if pairs := [pair for pair in PAIRS if set(pair) <= set(frame.approach)]:
            found[f"{self.measure}, case by case"] = tables.paired(frame, *pairs)
        if failures := frame.attrs.get("provider_failures"):
            found["Failures of the provider, which are not scored"] = pd.DataFrame(
                failures
            ).set_index("case")
        return {title: table.rename_axis(columns=None) for title, table in found.items()}

    def recommendation(self) -> list[str]:
        """The advice, and then its reasons. Only the cases that every approach ran are counted."""
        both = self.frame.pivot(
            index="case", columns="approach", values=["task_success", "unwanted_side_effects"]
        )
        both = both.dropna(axis="columns", how="all").dropna()
        passed, harm = (
            pd.DataFrame(both["task_success"]).astype(bool),
            both["unwanted_side_effects"].sum(),
        )
        if passed.empty or passed.shape[1] < 2 or not passed.any(axis=None):
            return ["No recommendation: it takes two approaches on the same cases, and a success."]
        # An unwanted side effect counts as a failure, and then once more.
        ranked = sorted(
            passed, key=lambda n: (harm[n] - passed[n].sum(), SIMPLEST_FIRST.index(str(n)))
        )
        best, *others = map(str, ranked)
        lines = [
            f"Use {best}.",
            f"It gets {passed[best].sum()} of {len(passed)} cases right, "
            f"with {harm[best]:.0f} unwanted side effect(s).",
        ]
        for name in others:
            p = paired_test(passed[best].tolist(), passed[name].tolist())
            simpler = (
                SIMPLEST_FIRST.index(name) < SIMPLEST_FIRST.index(best) and harm[name] <= harm[best]
            )
            noise = "within noise" + ", so this simpler one may do as well" * bool(simpler)
            lines.append(
                f"{name} gets {passed[name].sum()}, with {harm[name]:.0f}: the gap is "
                f"{'beyond noise' if p < 0.05 else noise} (p {tables.p_text(p)})."
            )
        return lines + ["So few cases show only large gaps: aim for a hundred."] * (
            len(passed) < 40
        )

    def text(self) -> str:
        blocks = [f"{title}\n{table.to_string()}" for title, table in self.sections().items()]
        advice = "\n  ".join(self.recommendation())
        page = "\n\n".join(["\n".join([self.origin, LEGEND, *self.notes]), *blocks, advice])
        return re.sub("[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", page)  # nothing for a terminal to obey

    def html(self) -> str:
        from jinja2 import Environment, PackageLoader

        from toolkit.evaluation import plots
        from toolkit.viewer import show

        drawn = [plots.success_plot(self.frame)]
        for tools in (3, 1) if self.timed is not None else ():
            if (
                self.timed is not None
                and len(drawn) < 2
                and len(tables.did_the_work(self.timed, tools))
            ):
                drawn.append(plots.latency_plot(self.timed, tools))
        pictures = {repr(plot): base64.b64encode(plot._repr_png_()).decode() for plot in drawn}
        failed = self.frame[~self.frame.task_success].groupby("approach", observed=True)
        templates = Environment(loader=PackageLoader("toolkit.evaluation"), autoescape=True)
        page = templates.get_template("report.html")
        return page.render(it=self, legend=LEGEND, pictures=pictures, failed=failed, show=show)

    def csv(self) -> str:
        """A row for each run, those that the provider failed included."""
        failures = pd.DataFrame(self.frame.attrs.get("provider_failures", []))
        rows = self.frame.drop(columns=["messages", "ran", "plain", "first_only", "expected"])
        if self.frame.first_only.any():
            rows = rows.drop(columns="facts_held").rename(
                columns={"task_success": "checked_first_call"}
            )
        rows = pd.concat(
            [rows.astype(object), failures.rename(columns={"error": "provider_failure"})]
        )
        return rows.map(_as_text).to_csv(index=False, lineterminator="\r\n")


def _as_text(cell: object) -> object:
    """A spreadsheet runs a cell that begins like a formula."""
    return (
        f"'{cell}"
        if isinstance(cell, str) and re.match(r"[\t\r]|\s*[-=+@＝＋－＠]", cell)
        else cell
    )
