"""Twenty-six more tools, for registries too large to offer whole. Some are easily confused."""

from typing import Any

from toolkit.world.parameters import Parameter, address, choice, city, count, day, text
from toolkit.world.service import Service, pick

CITY, DAY = city("City name."), day("Day as YYYY-MM-DD.")
ROUTE = {"origin": city("City of departure."), "destination": city("City of arrival."), "date": DAY}
FLIGHT, BOOKING = text("Flight number, such as TW101."), text("Booking number, such as H2041.")
CURRENCY = choice("cny", "usd", "eur", "gbp", "jpy")


def _tool(
    name: str,
    description: str,
    keywords: str,
    figure: tuple[str, int, int] | None,
    **parameters: Parameter,
) -> Service:
    """A read answers with one made-up figure from a range. With no figure, it is a side effect."""

    def answer(**arguments: Any) -> dict[str, Any]:
        label, low, high = figure or ("reference", 10_000, 99_999)
        return arguments | {label: pick(low, high, name, arguments)}

    answer.__name__, answer.__doc__ = name, description
    return Service(answer, parameters, 0.5, figure is None, keywords)


# fmt: off
EXTRAS = (
    _tool("get_air_quality", "Get a city's air quality index on one day.",
          "air quality|smog|pollution|空气|雾霾", ("aqi", 15, 220), city=CITY, date=DAY),
    _tool("get_uv_index", "Get the strength of the sun's ultraviolet light in a city on one day.",
          "uv|sunscreen|紫外线|防晒", ("uv_index", 1, 11), city=CITY, date=DAY),
    _tool("get_pollen_count", "Get the pollen count in a city on one day.",
          "pollen|hay fever|花粉|过敏", ("grains_per_m3", 5, 400), city=CITY, date=DAY),
    _tool("get_wind_speed", "Get the wind speed in a city on one day.",
          "wind|windy|风力|刮风|风速", ("km_per_hour", 2, 60), city=CITY, date=DAY),
    _tool("get_yearly_rainfall", "Get a city's average rainfall in a year. Not a forecast.",
          "rainfall|climate|降水量|气候", ("millimetres", 400, 2400), city=CITY),
    _tool("search_train", "Find the lowest train fare between two cities on one day.",
          "train|rail|火车|高铁", ("price_cny", 90, 1100), **ROUTE),
    _tool("search_coach", "Find the lowest long-distance bus fare between two cities on one day.",
          "coach|bus|大巴|长途汽车", ("price_cny", 40, 400), **ROUTE),
    _tool("search_hotel", "Find a city's lowest price for a hotel room on one night. Books nothing.",
          "room rate|hotel price|房价|酒店价格", ("price_cny", 180, 900), city=CITY, date=DAY),
    _tool("search_rental_car", "Find the daily price of a rental car in a city.",
          "rental|rent a car|car hire|租车", ("price_cny", 120, 700), city=CITY, date=DAY),
    _tool("get_flight_delay", "Get how late one flight is running on one day.",
          "delay|delayed|on time|延误|晚点", ("minutes", 0, 140), flight=FLIGHT, date=DAY),
    _tool("get_baggage_allowance", "Get the free checked baggage on one flight.",
          "baggage|luggage|suitcase|行李|托运", ("kilograms", 15, 32), flight=FLIGHT),
    _tool("get_gate", "Get the gate from which one flight boards on one day.",
          "gate|boarding|登机口", ("gate", 1, 90), flight=FLIGHT, date=DAY),
    _tool("get_taxi_fare", "Estimate the taxi fare from a city's airport to its centre.",
          "taxi|cab|打车|出租车", ("price_cny", 60, 520), city=CITY),
    _tool("get_exchange_fee", "Get the bank's fee for changing one currency into another.",
          "exchange|currency|换汇|兑换", ("fee_cny", 10, 80), source=CURRENCY, target=CURRENCY),
    _tool("get_visa_wait", "Get the days that a visa for one country takes to issue.",
          "visa|签证", ("days", 2, 30), country=text("Country name.")),
    _tool("get_loyalty_points", "Get the balance of a frequent flyer account.",
          "points|air miles|loyalty|积分|里程", ("points", 100, 90_000), member=text("Member number.")),
    _tool("get_refund_amount", "Get what cancelling a hotel booking would refund. Cancels nothing.",
          "refund|退款|能退", ("refund_cny", 0, 2500), booking=BOOKING),
    _tool("count_unread_email", "Count the unread emails from one sender.",
          "unread|inbox|未读|收件箱", ("unread", 0, 12), sender=address("The sender's address.")),
    _tool("book_flight", "Buy a ticket on one flight. This charges the user.",
          "buy|ticket|买票|出票", None, flight=FLIGHT, date=DAY),
    _tool("book_restaurant", "Reserve a restaurant table.",
          "table|restaurant|dinner|订位|餐厅", None, city=CITY, date=DAY, guests=count("Diners.")),
    _tool("book_airport_pickup", "Order a car to meet one flight. This charges the user.",
          "pickup|pick up|transfer|接机", None, flight=FLIGHT, date=DAY),
    _tool("cancel_hotel", "Cancel a hotel booking. This cannot be undone.",
          "cancel|退房|取消", None, booking=BOOKING),
    _tool("send_sms", "Send a text message to a phone.",
          "sms|text|短信", None, phone=text("Phone number."), body=text("The message.")),
    _tool("save_email_draft", "Save an email as a draft. Sends nothing.",
          "drafts|草稿箱", None, to=address("The recipient's address."), body=text("The message.")),
    _tool("add_calendar_event", "Put an event in the user's calendar.",
          "calendar|diary|日历|日程", None, title=text("What it is."), date=DAY),
    _tool("file_expense", "Claim an expense from the user's employer.",
          "expense|reimburse|报销", None, purpose=text("What for."), cny=count("Amount in yuan.")),
)
# fmt: on
