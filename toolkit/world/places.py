"""The cities of the world, by their English and Chinese names."""

import re

# English name: (Chinese name, usual temperature in early spring, in Celsius)
CITIES = {
    "Beijing": ("北京", 9),
    "Shanghai": ("上海", 13),
    "Guangzhou": ("广州", 22),
    "Shenzhen": ("深圳", 23),
    "Hangzhou": ("杭州", 14),
    "Chengdu": ("成都", 15),
    "Xi'an": ("西安", 12),
    "Chongqing": ("重庆", 16),
    "Nanjing": ("南京", 12),
    "Wuhan": ("武汉", 14),
    "Xiamen": ("厦门", 19),
    "Kunming": ("昆明", 18),
    "Harbin": ("哈尔滨", -2),
    "Sanya": ("三亚", 27),
    "Hong Kong": ("香港", 22),
    "Tokyo": ("东京", 12),
    "Seoul": ("首尔", 8),
    "Singapore": ("新加坡", 29),
    "Bangkok": ("曼谷", 31),
    "Sydney": ("悉尼", 23),
    "London": ("伦敦", 9),
    "Paris": ("巴黎", 11),
    "Berlin": ("柏林", 7),
    "New York": ("纽约", 8),
    "San Francisco": ("旧金山", 15),
}


def _bare(name: str) -> str:
    """Drop what people and models add: case, spacing, apostrophes, "市", "City", ", China"."""
    letters = re.sub(r"[\W_]", "", re.split("[,，]", name)[0].casefold())
    return letters.removesuffix("市").removesuffix("city")


_NAMES = {_bare(name): city for city, (chinese, _) in CITIES.items() for name in (city, chinese)}
_NAMES["nyc"] = "New York"


def find_city(name: str) -> str | None:
    """The English name of a city that the world knows."""
    return _NAMES.get(_bare(name))
