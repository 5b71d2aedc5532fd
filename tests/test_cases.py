import hashlib
import json
import re
from collections import Counter

import pytest

from toolkit.errors import InputError
from toolkit.evaluation import latency_cases, load_cases
from toolkit.evaluation.cases import SERVICES, SPLITS
from toolkit.paths import CASES
from toolkit.world.places import CITIES

CITY = re.compile("|".join([*CITIES, *(chinese for chinese, _ in CITIES.values())]), re.IGNORECASE)
RAIN = {
    "id": "rain",
    "kind": "date",
    "turns": ["后天西安下雨吗？"],
    "calls": [{"name": "get_weather", "arguments": {"city": "西安", "date": "2027-03-12"}}],
}
LINE = json.dumps(RAIN, ensure_ascii=False)


def test_the_test_split_is_frozen():
    assert (
        hashlib.sha256((CASES / "test.jsonl").read_bytes()).hexdigest()[:16] == "b2f09910110e5e4e"
    )


@pytest.mark.parametrize(("split", "size"), [("test", 120), ("dev", 50), ("fresh", 50)])
def test_a_split_is_balanced(split, size):
    cases = load_cases(split)
    kinds = Counter(case.kind for case in cases)
    assert len(cases) == size and len(kinds) == 10
    assert max(kinds.values()) <= 0.15 * size
    assert sum(case.language == "Chinese" for case in cases) >= size / 3


def test_no_case_repeats_another_with_other_cities_or_numbers():
    turns = ["".join(case.turns) for split in SPLITS for case in load_cases(split)]
    templates = Counter(re.sub(r"\W|\d", "", CITY.sub("", text)).lower() for text in turns)
    assert [template for template, count in templates.items() if template and count > 1] == []


def test_our_cases_name_every_required_argument_and_a_fact():
    for case in load_cases("test") + load_cases("dev"):
        assert case.facts, case.id
        assert case.asks == (case.kind == "missing"), case.id
        for call in case.calls:
            required = SERVICES[call.name].spec["function"]["parameters"]["required"]
            assert set(required) <= set(call.arguments), case.id


def test_the_latency_subset():
    cases = latency_cases()
    assert len({case.id for case in cases}) == 30
    assert sum(case.kind == "parallel" and len(case.calls) == 3 for case in cases) == 10


@pytest.mark.parametrize(
    "data",
    [
        f"\ufeff{LINE}\r\n".encode(),
        f"\n  \n{LINE}\n\n".encode(),
        f"{LINE}\r".encode(),
        f"{LINE}\r\n".encode("utf-16"),
        re.sub('"(id|kind|date|name|city|get_weather)"', lambda m: m[0].upper(), LINE).encode(),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, data):
    (tmp_path / "clean").write_text(LINE, encoding="utf-8")
    (tmp_path / "saved").write_bytes(data)
    assert load_cases(tmp_path / "saved") == load_cases(tmp_path / "clean")
    assert load_cases(tmp_path / "saved")[0].calls[0].arguments["city"] == "Xi'an"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (LINE[:-1].encode(), "JSON"),
        (LINE.encode("gbk"), "UTF-8"),
        (LINE.replace('"rain"', '"first"').encode(), "twice"),
        (LINE.replace("get_weather", "weather").encode(), "'weather'"),
        (LINE.replace('"city"', '"town"').encode(), "'town'"),
        (LINE.replace("2027-03-12", "12/03/2027").encode(), "12/03/2027"),
        (LINE.replace('"arguments"', '"args"').encode(), "args"),
        (LINE.replace('"calls"', '"cals"').encode(), "calls"),
        (LINE.replace('"kind"', '"version": 2, "kind"').encode(), "version"),
        (b"[" * 100_000, "nested"),
        (b"[1]", "dictionary"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_line_is_named_with_its_cause(tmp_path, line, cause):
    (tmp_path / "cases").write_bytes(json.dumps(RAIN | {"id": "first"}).encode() + b"\n\n" + line)
    with pytest.raises(InputError, match=f"line 3: .*{cause}"):
        load_cases(tmp_path / "cases")
