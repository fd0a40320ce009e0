"""The generated parts of the manual, each made from what the built program says of itself."""

import json
import re
import textwrap

from support.manual import scripted_model
from support.mcp_host import modern_request
from support.smith import ROOT


def table(headings, rows):
    def line(cells):
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"

    return line(headings) + "|---" * len(headings) + "|\n" + "".join(map(line, rows))


def code(text):
    return f"`{text}`" if text else ""


def wrapped(text):
    return textwrap.fill(text, 120, break_on_hyphens=False) + "\n"


def leaves(commands):
    return [leaf for command in commands for leaf in leaves(command["commands"]) or [command]]


def flags_table(entries):
    return table(("Argument", "Meaning"), [(code(label), text) for label, text in entries.items()])


def footer(text):
    """Indented lines are shown as they are, and the others are prose."""
    parts = re.findall(r"(?:^ .*\n)+|(?:^\S.*\n)+", text + "\n", re.M)
    return [f"```\n{textwrap.dedent(part)}```\n" if part.startswith(" ") else wrapped(part.strip()) for part in parts]


def commands_reference(commands):
    """A group of flags that several commands take is shown once, at the end."""
    groups = {}
    for command in commands:
        for heading, entries in command["sections"].items():
            if heading not in ("Arguments", "Options") and sum(heading in each["sections"] for each in commands) > 1:
                groups[heading] = groups.get(heading, {}) | entries
    titles = {heading: re.split(r" \(|,", heading)[0] for heading in groups}

    parts = []
    for command in commands:
        own, shared = {}, []
        for heading, entries in command["sections"].items():
            if heading not in groups:
                own |= entries
                continue
            lacking = [code(label.split()[0]) for label in groups[heading] if label not in entries]
            link = f"[{titles[heading]}](#{titles[heading].lower().replace(' ', '-')})"
            shared.append(link + (f" (without {', '.join(lacking)})" if lacking else ""))
        parts += [f"## {command['name']}\n", wrapped(f"`{command['usage']}`: {command['summary']}.")]
        parts += [flags_table(own)] if own else []
        parts += [f"Shared flags: {', '.join(shared)}.\n"] if shared else []
        parts += footer(command["footer"])
    parts.append("## Shared flags\n")
    for heading, entries in groups.items():
        parts += [f"### {titles[heading]}\n", flags_table(entries)]
    return "\n".join(parts)


def fields_table(fields):
    def default(value):
        return (
            "" if value in ("", None) or isinstance(value, list | dict) else code(json.dumps(value).removesuffix(".0"))
        )

    rows = [(code(name), default(field["default"]), field["description"]) for name, field in fields.items()]
    return table(("Field", "Default", "Meaning"), rows)


def providers_table():
    rows = [
        (
            code(f"{name}/{preset.get('example_model', 'NAME')}"),
            code(preset.get("key_variable")) + (", if it wants one" if preset.get("key_is_optional") else ""),
            code(preset.get("base_url_variable")),
        )
        for name, preset in json.loads((ROOT / "src/llm/wire/providers.json").read_text()).items()
    ]
    return table(("`--model`, for example", "Its key", "A variable for its address"), rows)


def tools_table(smith, project):
    request = modern_request("tools/list")[0] + "\n"
    rows = []
    for tool in json.loads(smith("mcp", *project, "--check", "true", stdin=request).stdout)["result"]["tools"]:
        schema = tool["inputSchema"]
        parameters = [name + ("" if name in schema.get("required", ()) else "?") for name in schema["properties"]]
        if tool["name"] != "python":
            rows.append((code(f"{tool['name']}({', '.join(parameters)})"), tool["description"]))
    return table(("Function", "What the model is told"), rows)


def slash_commands_table(smith, project):
    with scripted_model() as variables:
        shown = smith("chat", *project, env=variables, stdin="/help\n").stdout
    return table(("Command", "Does"), [(code(name), text) for name, text in re.findall(r"(.+?)  +(.+)", shown)])


def generate(smith):
    """The text for each name that a page marks with <!-- generated: NAME -->."""
    (smith.folder / "project").mkdir()
    project = ("--repo", smith.folder / "project")
    fields = json.loads(smith("__fields").stdout)
    imports = fields["sandbox"]["authorized_imports"]["default"]
    events = [(code(name), ", ".join(map(code, names))) for name, names in fields["events"].items()]
    return {
        "commands": commands_reference(leaves(json.loads(smith("__commands").stdout))),
        "model settings": wrapped(f"The keys at its top are {', '.join(map(code, fields['model']))}."),
        "provider": fields_table(fields["provider"]),
        "images": fields_table(fields["images"]),
        "sandbox": fields_table(fields["sandbox"]),
        "default imports": wrapped(f"The default imports are `{' '.join(imports)}`."),
        "events": table(("`type`", "Fields"), events),
        "providers": providers_table(),
        "tools": tools_table(smith, project),
        "slash commands": slash_commands_table(smith, project),
    }
