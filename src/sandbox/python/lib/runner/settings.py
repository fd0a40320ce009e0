"""What smith tells a new interpreter."""


class Settings:
    """Made of a frame's fields, taken as pairs of a key and a value. A key may repeat."""

    def __init__(self, fields: list[str]) -> None:
        values: dict[str, list[str]] = {}
        for key, value in zip(fields[::2], fields[1::2], strict=True):
            values.setdefault(key, []).append(value)
        self.imports = values["imports"][0].splitlines()
        self.writable = values.get("writable", [])
        self.readable = values.get("readable", [])
        self.caches = values.get("cache", [])
        self.package_paths = values.get("package_path", [])
        self.preload = values.get("preload", [])
        self.walls = values.get("wall", [])
        self.options = values.get("option", [])
        # Where the jail has no root of its own: each folder's usual name and its real place, the longest name first.
        self.places = list(zip(values.get("target", []), values.get("place", []), strict=True))[::-1]
        # Each tool's name and parameters, as "name required optional?", and its manual.
        self.tools = list(zip(values.get("tool", []), values.get("manual", []), strict=True))
