from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolkit.reference.dates import Calendar, find_dates
from toolkit.world import TODAY


def days(text, today=TODAY):
    return [day for _, day in find_dates(text, today)]


# fmt: off
@pytest.mark.parametrize(("text", "expected"), {
    "the day after tomorrow": "03-12", "大后天": "03-13", "明晚": "03-11", "tmrw": "03-11",
    "this Saturday": "03-13", "next Monday": "03-15", "Friday next week": "03-19",
    "下周五": "03-19", "下下周一": "03-22", "礼拜天": "03-14", "周日天气": "03-14",
    "in ten days": "03-20", "a week from tomorrow": "03-18", "a week on Friday": "03-19",
    "两周后": "03-24", "the 27th": "03-27", "on the 5th": "04-05", "25号": "03-25",
    "下个月8号": "04-08", "三月十五号": "03-15", "the twenty-sixth of March": "03-26",
    "Apr. 2nd": "04-02", "3/15": "03-15", "the last day of this month": "03-31",
    "Friday, March 19": "03-19", "March 20: two nights": "03-20", "March 19, 2 nights": "03-19",
    "March 16, 17 and 18": "03-16 03-17 03-18", "4月13日和14日": "04-13 04-14",
    "April 30 to the 2nd": "04-30 05-02", "next Monday to Friday": "03-15 03-19",
    "March 17, or one day later": "03-17 03-18", "Next week I travel. Is Friday dry?": "03-19",
    "next Friday": "", "last Monday": "", "这周一": "", "3/4": "", "February 30": "", "15% off": "",
    "然后天气怎么样": "", "下周天气怎么样": "", "2号线": "", "一周三次": "", "the 3rd floor": "",
    "the first Monday in April": "", "I sat in the sun": "", "one day later": "", "1200日元": "",
}.items())
def test_phrases(text, expected):
    assert [f"{day:%m-%d}" for day in days(text)] == expected.split()
# fmt: on


def test_a_date_early_next_year():
    assert days("January 5, or the 3rd of next month", date(2027, 12, 20)) == [
        date(2028, 1, 5),
        date(2028, 1, 3),
    ]


@given(st.dates(date(2001, 1, 1), date(2098, 1, 1)), st.integers(0, 6))
def test_next_weeks_days_from_any_day(today, weekday):
    (day,) = days(f"下周{'一二三四五六日'[weekday]}", today)
    assert day == today + timedelta(days=7 - today.weekday() + weekday)


@given(
    st.lists(
        st.sampled_from([*"下周月日号0139十 ,-/", "the ", "May ", "in ", " days", "明天", "second"])
    )
)
def test_writing_out_only_adds_and_can_be_taken_back(parts):
    calendar, text = Calendar(TODAY), "".join(parts)
    assert calendar.take_back(calendar.write_out(text)[0]) == text


def test_a_later_turn_leans_on_an_earlier_one():
    calendar = Calendar(TODAY)
    assert calendar.write_out("On April 6") == ("On April 6", "On April 6 (2027-04-06)")
    assert calendar.write_out("And the next day?")[0] == "And the next day (2027-04-07)?"
