import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolkit.errors import RateLimited, ToolError
from toolkit.models.rules import spec_problem
from toolkit.world import EXTRAS, TRAVEL, Fault, World
from toolkit.world.calculator import calculate
from toolkit.world.faults import KINDS

STAY = {"city": "Paris", "check_in": "2027-03-20", "nights": 2}


@pytest.mark.parametrize(
    ("expr", "value"),
    [("2*3", 6), ("0.1+0.2", 0.3), ("（1＋2）×3", 9), ("2**10", 1024), ("-7/2", -3.5), (" 4 ", 4)],
)
def test_calc(expr, value):
    assert repr(calculate(expr)) == repr(value)


@pytest.mark.parametrize(
    "expr",
    ["9**9**9", "__import__('os')", "1/0", "1e999", "(-8)**0.5", "True+1", "1,2", "1" * 201, "\0"],
)
def test_calc_refuses(expr):
    with pytest.raises(ToolError):
        calculate(expr)


@given(st.text("0123456789+-*/(). e", max_size=30) | st.text(max_size=10))
def test_calc_gives_a_number_or_a_tool_error(expr):
    try:
        assert isinstance(calculate(expr), int | float)
    except ToolError as error:
        assert str(error)


@pytest.mark.parametrize(
    "name", ["西安", "西安市", "xian", "Xi’an", "XI'AN, China", " Xi'an City "]
)
def test_a_city_is_the_same_under_any_name(name):
    weather = World().functions["get_weather"]
    assert weather(city=name) == weather(city="Xi'an", date="2027-03-10", unit="Celsius")


@pytest.mark.parametrize(
    "change",
    [
        {"check_in": "2027-03-09"},
        {"check_in": "2027-05-10"},
        {"check_in": "tomorrow"},
        {"city": "Atlantis"},
        {"nights": 0},
        {"nights": "2"},
        {"nights": True},
        {"nights": None},
        {"stars": 5},
    ],
)
def test_a_refused_booking_names_the_argument_and_books_nothing(change):
    world = World()
    with pytest.raises(ToolError, match=next(iter(change))):
        world.functions["book_hotel"](**STAY | change)
    assert world.log == []


@pytest.mark.parametrize(
    ("kind", "error", "booked"),
    [("timeout", TimeoutError, 1), ("rate_limit", RateLimited, 0), ("outage", ConnectionError, 0)],
)
def test_only_a_timeout_leaves_the_work_done(kind, error, booked):
    world = World([Fault("book_hotel", kind, times=1)])
    with pytest.raises(error):
        world.functions["book_hotel"](**STAY)
    assert len(world.bookings) == booked
    assert world.functions["book_hotel"](**STAY)["nights"] == 2


def test_a_seed_repeats_its_faults():
    def faults(seed):
        world = World(fault_rate=0.3, seed=seed)
        for _ in range(300):
            try:
                world.functions["calc"](expr="1")
            except (TimeoutError, ConnectionError):
                continue
        return [event.fault for event in world.log]

    assert faults(1) == faults(1) != faults(2)
    assert set(faults(1)) == {None, *KINDS}
    assert 60 < sum(map(bool, faults(1))) < 120


def test_every_tool_has_a_valid_spec_and_a_name_of_its_own():
    world = World(services=TRAVEL + EXTRAS)
    assert len(world.tools) == len(TRAVEL + EXTRAS) >= 30
    assert [spec_problem(spec) for spec in world.tools] == [None] * len(world.tools)
    assert world.functions["get_uv_index"](city="三亚", date="2027-03-11")["city"] == "Sanya"
