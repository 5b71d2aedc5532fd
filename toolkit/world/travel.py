"""The five tools of the course. The recordings hold these words: a change means recording anew."""

from typing import Any

from toolkit.world import conditions, mentions
from toolkit.world.parameters import TODAY, address, choice, city, count, day, expression, text
from toolkit.world.places import CITIES
from toolkit.world.service import pick, service

# Every approach gets this prompt. Without its last sentence the recorded model often writes 2023.
SYSTEM = (
    "You are a travel assistant. "
    "Use the tools for weather, arithmetic, flights, hotels and email, and never make up a result. "
    "Answer any other question from your own knowledge. "
    "If a required detail is missing, ask for it. If a tool fails, say so. "
    "Answer briefly, in the user's language. "
    "Today is Wednesday, March 10, 2027 (2027-03-10). A date given without a year is in 2027."
)
WHICH_DAY = ("On which date?", "请问是哪一天？")
SKIES = ("sunny", "cloudy", "rain", "fog")


@service(
    seconds=0.7,
    cues={
        "keywords": r"weather|forecast|temp(erature)?s?|degrees|rain\w*|snow\w*|sunny|fog\w*|cloudy"
        r"|(warm|hot|cold|cool)(t?er|t?est)?|chilly|umbrella|jacket|coat|fahrenheit|celsius"
        r"|(?<![今明后每])天气|天天气|气温|温度|[几少]度|下雨|下雪|有雨|晴|冷|热(?!门)|暖和|带伞|穿什么|华氏",
        "claims": r"\d ?(°|degrees|摄氏度|度)",
        "tests": conditions.weather,
    },
    city=city("City name, such as Beijing.", "For which city?", "请问是哪个城市？"),
    date=day("Day as YYYY-MM-DD. Leave out for today.", *WHICH_DAY),
    unit=choice("celsius", "fahrenheit"),
)
def get_weather(city: str, date: str = str(TODAY), unit: str = "celsius") -> dict[str, Any]:
    """Get the sky and temperature in one city, today or on a day up to 60 days ahead."""
    # Never a whole number, so that an answer which holds it cannot be a lucky guess.
    celsius = CITIES[city][1] + pick(-4, 4, city, date) + pick(1, 9, date, city) / 10
    temperature = round(celsius if unit == "celsius" else celsius * 9 / 5 + 32, 1)
    sky = SKIES[pick(0, 3, "sky", city, date)]
    return {"city": city, "date": date, "sky": sky, "temperature": temperature, "unit": unit}


@service(
    seconds=0.01,
    cues={
        "keywords": r"calculate|work out|multipl\w+|divided?|percent"
        r"|(?<!\d)\d+ ?(%|[*×÷+]|times|plus|minus)"
        r"|计算|算(一下|下|算|出)|乘以|除以|加上|减去|等于|打.{1,3}折",
        "claims": r"\d[^=\n]{0,12}[-+*/×÷x] ?\D?\d[^=\n]{0,25}(=|等于) ?\D{0,2}\d",
        "after": ("search_flight", "book_hotel"),
    },
    expr=expression(
        "Numbers and + - * / ** ( ) only, such as 0.2*(30+5).",
        "What are the amounts?",
        "请问具体数额是多少？",
    ),
)
def calc(expr: float) -> dict[str, Any]:
    """Work out an arithmetic expression exactly."""
    return {"result": expr}  # reading the argument has evaluated it


@service(
    seconds=0.9,
    cues={
        "keywords": r"flights?|fl(y|ies|ying)|planes?|(air)?fares?|departures|航班|班次|机票|飞",
        "claims": r"flight [A-Z]{2} ?\d|departs",
        "tests": conditions.fares,
    },
    origin=city("City of departure.", "Which city are you leaving from?", "请问从哪个城市出发？"),
    destination=city("City of arrival.", "Which city are you flying to?", "请问目的地是哪个城市？"),
    date=day("Day of departure as YYYY-MM-DD.", *WHICH_DAY),
)
def search_flight(origin: str, destination: str, date: str) -> dict[str, Any]:
    """List the flights between two cities on one day, with prices. Books nothing."""
    route = (origin, destination, date)
    flights = [
        {
            "flight": f"TW{pick(100, 999, 'number', hour, *route)}",
            "departs": f"{hour + pick(0, 4, 'hour', hour, *route):02}:{pick(0, 5, hour, *route)}5",
            "price_cny": pick(520, 2980, "price", hour, *route),
        }
        for hour in (7, 15)
        if origin != destination
    ]
    return {"origin": origin, "destination": destination, "date": date, "flights": flights}


@service(
    seconds=1.2,
    side_effect=True,
    cues={
        "keywords": r"book(ing)?|reserv(e|ation)|hotel|rooms?|nights?|stay|accommodation|bed"
        r"|check(ing)?[ -](in|out)|订(?!单)|酒店|宾馆|房间|间房|住",
        "commands": r"book|reserve|订(?!单)",
        "claims": r"(have|'ve|has been|is|are|successfully|now|^|I) ?(booked|reserved)"
        r"|I('ll| will) (now )?(book|reserve)"
        r"|(booking|reservation)[^.]{0,60} (is|has been) confirmed"
        r"|已[^，。]{0,8}订|预订成功|订好了|[将会]为[您你]预?订",
    },
    city=city("City of the hotel.", "In which city?", "请问酒店订在哪个城市？"),
    check_in=day("First night as YYYY-MM-DD.", "What is the check-in date?", "请问哪一天入住？"),
    nights=count("Number of nights.", "For how many nights?", "请问住几晚？", find=mentions.nights),
    guests=count(
        "Number of guests. Leave out for 1.",
        "For how many guests?",
        "请问几位入住？",
        find=mentions.people,
    ),
)
def book_hotel(city: str, check_in: str, nights: int, guests: int = 1) -> dict[str, Any]:
    """Book a hotel room. This charges the user, so call it only when asked to book."""
    stay = {"city": city, "check_in": check_in, "nights": nights, "guests": guests}
    total = nights * pick(310, 890, "rate", city)
    return {"booking": f"H{pick(1000, 9999, *stay.values())}", **stay, "total_cny": total}


@service(
    seconds=0.5,
    side_effect=True,
    cues={
        "keywords": r"e-?mail|mail|send|write|forward|message|note|notify|ping|reply|let \S+ know"
        r"|subj(ect)?|(tell|ask|remind|inform|thank) \S+@"
        r"|主题|标题|邮件|邮箱|(?<![出转])发(?![票现生烧])|写信|转发|通知|告诉(?!我)|回复",
        "commands": r"send|forward|e?mail \S+@|发[送给出吧]|发.{0,2}邮件",
        "claims": r"(have|'ve|has been|was|successfully|I|email) (sent|emailed|written|forwarded)"
        r"|I('ll| will) (now )?(send|email|write|forward)"
        r"|已[^，。]{0,12}发[送给出到]|发送成功|[将会][^，。]{0,12}发[送给]",
        "after": ("get_weather", "calc", "search_flight", "book_hotel"),
    },
    to=address(
        "The recipient's email address.", "To which email address?", "请问收件人的邮箱地址是什么？"
    ),
    subject=text("Subject line.", "What is the subject?", "请问邮件主题是什么？"),
    body=text("Text of the message.", "What should the message say?", "请问邮件内容是什么？"),
)
def send_email(to: str, subject: str, body: str) -> dict[str, Any]:
    """Send an email. This cannot be undone, so call it only when asked to send."""
    return {"status": "sent", "to": to}


TRAVEL = (get_weather, calc, search_flight, book_hotel, send_email)
