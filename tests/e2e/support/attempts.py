"""A scripted model that plays a different part in each of a run's attempts."""

from support.runs import RunFolder, block

SEEDED = ("--seed", 5)
SEEDS_PER_ATTEMPT = 1_000_003


def attempt_of(request):
    """From 1. It needs `SEEDED`."""
    return request.body["seed"] // SEEDS_PER_ATTEMPT + 1


def is_tie_break(request):
    return '<answer number="1">' in request.text


def step_of(request):
    """From 1, in the request's own conversation."""
    return 1 + sum(message["role"] == "assistant" for message in request.messages)


def parts(*attempts, tie_break="give_up('no idea')"):
    """Each attempt is the code of its steps. Its last step is repeated."""

    def script(request):
        if is_tie_break(request):
            return block(tie_break)
        steps = attempts[attempt_of(request) - 1]
        return block(steps[min(step_of(request), len(steps)) - 1])

    return script


def attempt_folder(run, number):
    return RunFolder(run.path / "attempts" / str(number))
