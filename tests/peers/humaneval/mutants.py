"""mutants.py FOLDER: writes inputs for compare.py that need no model.

samples.jsonl has each reference solution, and two seeded mutants of it. plus.jsonl stands in for HumanEval+: it has
HumanEval's tasks in EvalPlus's format, with the inputs of their own tests, and plus-samples.jsonl has their samples.
"""

import copy
import json
import random
import re
import sys
from pathlib import Path

from human_eval.data import read_problems, write_jsonl

SWAPS = {"==": "!=", "<=": "<", " < ": " <= ", " > ": " >= ", " + ": " - ", " and ": " or ", "True": "False"}
SWAPS |= {"0": "1", "1": "2", "return ": "return not ", "sorted": "list", "max": "min", "(": "(("}


def mutant(body, generator):
    places = [(found, new) for old, new in SWAPS.items() for found in re.finditer(re.escape(old), body)]
    found, new = generator.choice(places)
    return body[: found.start()] + new + body[found.end() :]


def in_plus_format(task):
    """This runs the data set's own code. Only calls whose arguments JSON can hold are kept."""
    variables, inputs = {}, []
    exec(task["prompt"] + task["canonical_solution"] + task["test"], variables)

    def record(*arguments):
        if json.loads(json.dumps(arguments, default=str)) == list(arguments):
            inputs.append(copy.deepcopy(list(arguments)))
        return variables[task["entry_point"]](*arguments)

    variables["check"](record)
    return task | {"base_input": inputs[:1], "plus_input": inputs[1:], "atol": 0}


def main():
    random.seed(1)
    folder, generator, tasks = Path(sys.argv[1]), random.Random(1), read_problems().values()
    samples = []
    for task in tasks:
        bodies = [body := task["canonical_solution"], mutant(body, generator), mutant(body, generator)]
        samples += [{"task_id": task["task_id"], "completion": each} for each in bodies]
    # EvalPlus 0.3.1 fails every answer to find_zero: it does not count the inputs that pass.
    plus = [in_plus_format(task) for task in tasks if task["entry_point"] != "find_zero"]
    plus = {task["task_id"]: task for task in plus if task["plus_input"]}
    write_jsonl(str(folder / "samples.jsonl"), samples)
    write_jsonl(str(folder / "plus.jsonl"), plus.values())
    write_jsonl(str(folder / "plus-samples.jsonl"), [row for row in samples if row["task_id"] in plus])


if __name__ == "__main__":
    main()
