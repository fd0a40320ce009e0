import re

UNITS = {"s": 1, "m": 60, "h": 3600}


def seconds(text):
    number, unit = re.match(r"(\d+)([smh])", text).groups()
    return int(number) * UNITS[unit]
