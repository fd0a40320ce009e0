from inflection import pluralize


def count(number, noun):
    return f"{number} {pluralize(noun) if number > 1 else noun}"
