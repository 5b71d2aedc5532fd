import inspect

import pytest
from answers import right_core, right_more, right_scheduler
from answers.wrong import MISTAKES

from maintain.cells import stub
from toolkit.exercises.catalogue import EXERCISES
from toolkit.exercises.judge import judge
from toolkit.exercises.session import Session


def defined(name, source):
    namespace = dict(vars(inspect.getmodule(EXERCISES[name].solution)), SHARED={})
    exec(source, namespace)
    return namespace[name]


def judged(name, answer):
    return judge(EXERCISES[name], answer, {}, lambda title: None)


@pytest.mark.parametrize("name", EXERCISES)
def test_the_stub_is_not_started(name, tmp_path):
    exercise = EXERCISES[name]
    answer = defined(name, exercise.starter or stub(inspect.getsource(exercise.solution)))
    assert Session(tmp_path).check(answer).state == "not started"
    assert judged(name, answer).state == "failed"


@pytest.mark.parametrize("name", EXERCISES)
def test_the_solution_passes(name):
    report = judged(name, EXERCISES[name].solution)
    assert report.state == "passed", report


@pytest.mark.parametrize("name", EXERCISES)
def test_another_right_answer_passes(name):
    report = judged(name, (vars(right_scheduler) | vars(right_more) | vars(right_core))[name])
    assert report.state == "passed", report


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
@pytest.mark.parametrize(("name", "old", "new", "reason"), MISTAKES)
def test_a_typical_mistake_fails_for_its_reason(name, old, new, reason):
    source = inspect.getsource(EXERCISES[name].solution)
    assert old in source
    report = judged(name, defined(name, source.replace(old, new)))
    assert report.state == "failed"
    assert reason in repr(report)


def test_every_exercise_has_mistakes_and_is_short():
    for name, exercise in EXERCISES.items():
        assert sum(mistake[0] == name for mistake in MISTAKES) >= 2, name
        assert len(set(exercise.hints)) == 3, name
        lines = [line for line in inspect.getsource(exercise.solution).splitlines() if line.strip()]
        assert len(lines) <= 25, name
