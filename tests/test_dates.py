from datetime import date, timedelta
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolkit.reference.text.dates import date_note, days_in, relative_days, without_dates
from toolkit.reference.text.numbers import numbers_in
from toolkit.world import SYSTEM, TODAY


# fmt: off
@pytest.mark.parametrize(("text", "expected"), {
    "the day after tomorrow": "03-12", "大后天": "03-13", "明晚": "03-11", "yesterday": "03-09",
    "this Saturday": "03-13", "next Monday": "03-15", "Friday next week": "03-19",
    "Friday last week": "03-05", "last Friday": "03-05", "上周五": "03-05", "这周一": "03-08",
    "下周五": "03-19", "下下周一": "03-22", "查一下下周二的机票": "03-16", "明天气温": "03-11",
    "in ten days": "03-20", "a week from tomorrow": "03-18", "两周后": "03-24", "3 days ago": "03-07",
    "next Friday": "03-19 03-12", "礼拜天": "03-14 03-07", "last Monday": "03-08 03-01",
    "然后天气怎么样": "", "目前天气": "", "下周天气怎么样": "", "一周三次": "", "中山路25号": "", "3号柜": "",
    "reports/monday.csv": "", "monday.csv": "", "the first Monday in April": "", "today": "",
    "Friday, March 19": "", "Next week I travel. Is Friday dry?": "", "every Friday": "",
    "in 99999999999 days": "", "上个月15号": "",
}.items())
def test_the_note_holds_only_days_that_can_be_meant(text, expected):
    note = date_note(text, TODAY, SYSTEM)
    assert [part[:5] for part in note.split("2027-")[1:]] == expected.split()


@pytest.mark.parametrize(("text", "expected"), {
    "上个月15号": "02-15", "下个月8号": "04-08", "三月十五号": "03-15", "Apr. 2nd": "04-02",
    "16 March": "03-16", "3/15": "03-15", "March 19, 2 nights": "03-19", "2027-03-11T15:00": "03-11",
    "the 27th": "02-27 03-27 04-27", "February 30": "", "15% off": "", "I may go": "",
}.items())
def test_dates_on_the_calendar(text, expected):
    assert sorted(day[5:] for day in days_in(text, TODAY)) == expected.split()


@pytest.mark.parametrize(("text", "expected"), {
    "三万六千除以四十八": "48 36000", "一千二": "1200", "一百零五": "105", "二十万": "200000", "2万": "20000",
    "twenty-one, two hundred fifty": "21 250", "1,200.50": "1200.5", "A17 and -50": "-50",
    "3-5": "3 5", "查一下": "", "周三, March 3": "", "someone often": "",
}.items())
def test_numbers(text, expected):
    assert sorted(numbers_in(without_dates(text))) == [*map(Decimal, expected.split())]
# fmt: on


def test_a_date_early_next_year():
    assert {"2028-01-05", "2028-01-03"} <= days_in("January 5, 下个月3号", date(2027, 12, 20))


@given(st.dates(date(2001, 1, 1), date(2098, 1, 1)), st.integers(0, 6))
def test_next_weeks_days_from_any_day(today, weekday):
    ((_, day),) = relative_days(f"下周{'一二三四五六日'[weekday]}", today)
    assert day == today + timedelta(days=7 - today.weekday() + weekday)


@given(st.integers(-(10**40), 10**40))
def test_a_whole_number_is_read_exactly(number):
    assert numbers_in(f"pay {number} or {number:,}.") == {number}


@given(
    st.lists(
        st.sampled_from(
            [*"下周月日号0139十万.,-/ſ٣", "May ", "in ", " days", "明天", "ſunday", "one "]
        )
    )
)
def test_any_text_can_be_read(parts):
    text = "".join(parts)
    assert all(date.fromisoformat(day) for day in days_in(text, TODAY))
    assert all(number.is_finite() for number in numbers_in(text))
