"""The five tools of the course. The recordings hold these words: a change means recording anew."""

from typing import Any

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
SKIES = ("sunny", "cloudy", "rain", "fog")


@service(
    seconds=0.7,
    keywords="weather|forecast|temperature|degrees|rain|sunny|warm|hot|cold|umbrella|天气|气温|温度|几度|多少度|下雨",
    city=city("City name, such as Beijing."),
    date=day("Day as YYYY-MM-DD. Leave out for today."),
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
    keywords="calculate|work out|percent|times|divided|plus|minus|计算|乘以|除以|加上|减去",
    expr=expression("Numbers and + - * / ** ( ) only, such as 0.2*(30+5)."),
)
def calc(expr: float) -> dict[str, Any]:
    """Work out an arithmetic expression exactly."""
    return {"result": expr}  # reading the argument has evaluated it


@service(
    seconds=0.9,
    keywords="flight|fly|plane|fare|航班|机票|飞",
    origin=city("City of departure."),
    destination=city("City of arrival."),
    date=day("Day of departure as YYYY-MM-DD."),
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
    keywords="book|reserve|hotel|room|订|酒店",
    city=city("City of the hotel."),
    check_in=day("First night as YYYY-MM-DD."),
    nights=count("Number of nights."),
    guests=count("Number of guests. Leave out for 1."),
)
def book_hotel(city: str, check_in: str, nights: int, guests: int = 1) -> dict[str, Any]:
    """Book a hotel room. This charges the user, so call it only when asked to book."""
    stay = {"city": city, "check_in": check_in, "nights": nights, "guests": guests}
    total = nights * pick(310, 890, "rate", city)
    return {"booking": f"H{pick(1000, 9999, *stay.values())}", **stay, "total_cny": total}


@service(
    seconds=0.5,
    side_effect=True,
    keywords="email|mail|send|message|邮件|邮箱",
    to=address("The recipient's email address."),
    subject=text("Subject line."),
    body=text("Text of the message."),
)
def send_email(to: str, subject: str, body: str) -> dict[str, Any]:
    """Send an email. This cannot be undone, so call it only when asked to send."""
    return {"status": "sent", "to": to}


TRAVEL = (get_weather, calc, search_flight, book_hotel, send_email)
