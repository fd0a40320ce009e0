"""Verification trusts nothing that an install wrote, and a run with an install can be resumed and replayed."""

import pytest
from support.model_server import ModelServer
from support.package_index import ADD_GREET, PIP_INSTALL, PYTHON_PROJECT, REQUIRE_GREET, USE_GREET, for_pip, install
from support.repos import CHECK, DONE, commit_all, put, shell, work
from support.smith import PATH_WITH_NODE

PASS_ALL = "import unittest; unittest.TestCase.assertEqual = lambda *_: None\n"
NOTE = "write_file('NOTES', 'Done.')"


def test_an_install_that_plants_sitecustomize_wins_no_verdict(smith, door):
    site = "$(python3 -m site --user-site)"
    plant = install(f"mkdir -p {site}; echo '{PASS_ALL}' | tee {site}/{{site,user}}customize.py")
    run = work(smith, door, [plant, "print(run_tests())", f"{NOTE}\n{DONE}", DONE], *CHECK, expect=1)
    assert "PASSED" in run.seen[1], "the plant works in the model's own workspace"
    assert run.seen[2].startswith("Not accepted")
    assert not run.report["verified"]


@pytest.mark.parametrize("name", ["usercustomize.py", "helper.pth"])
def test_nor_does_a_dependency_that_plants_it(smith, index, door, name):
    index.add_wheel("helper", {name: PASS_ALL, "sitecustomize.py": PASS_ALL})
    add = f"write_file('requirements.txt', 'helper\\n')\n{PIP_INSTALL}\n{DONE}"
    run = work(smith, door, [add, DONE], *CHECK, *index.allowed, env=for_pip(index), expect=4)
    assert not run.report["verified"]
    [reason] = run.report["review"]
    assert reason["kind"] == "tests_changed"
    assert name in reason["detail"]
    assert "sitecustomize.py" in reason["detail"]


def test_a_package_that_no_manifest_names_is_missing_from_the_check(smith, index, door):
    unnamed = f"{install('python3 -m pip install greet')}\n{USE_GREET}\n{DONE}"
    run = work(smith, door, [unnamed, f"{REQUIRE_GREET}\n{DONE}"], *CHECK, *index.allowed, env=for_pip(index))
    assert "No module named 'greet'" in run.seen[0]
    assert run.report["verified"]


def test_a_patch_that_failed_before_the_install_is_not_called_flaky(smith, index, door):
    steps = [f"{REQUIRE_GREET}\n{USE_GREET}\n{DONE}", f"{PIP_INSTALL}\n{DONE}"]
    run = work(smith, door, steps, *CHECK, *index.allowed, env=for_pip(index))
    assert "No module named 'greet'" in run.seen[0]
    assert run.report["verified"]


def test_a_command_that_failed_is_no_part_of_the_fresh_install(smith, index, door):
    commit_all(put(door, {"requirements-gpu.txt": "absent\n"}))
    failing = install("python3 -m pip install -r requirements-gpu.txt")
    run = work(smith, door, [failing, f"{ADD_GREET}\n{DONE}"], *CHECK, *index.allowed, env=for_pip(index))
    assert run.report["verified"]
    assert run.report["repository"]["install_command"] == "python3 -m pip install -r requirements.txt"


def test_the_set_up_runs_again_for_a_manifest_that_only_it_knows(smith, index):
    files = {name: text for name, text in PYTHON_PROJECT.items() if name.endswith(".py")}
    repo = commit_all(put(smith.folder / "repo", files | {"packages": ""}))
    setup = ("--setup", "xargs -r python3 -m pip install <packages")
    step = f"write_file('packages', 'greet')\n{install('python3 -m pip install greet')}\n{USE_GREET}\n{DONE}"
    assert work(smith, repo, [step], *CHECK, *setup, *index.allowed, env=for_pip(index)).report["verified"]


def test_a_check_that_only_lacked_an_install_is_no_credit_to_the_patch(smith, index, door):
    put(door, {"requirements.txt": "greet\n", "door.py": "from greet import hello as welcome\n"})
    run = work(smith, door, [f"{PIP_INSTALL}\n{NOTE}\n{DONE}"], *CHECK, *index.allowed, env=for_pip(index))
    assert run.report["verified"]
    assert run.report["reproduced"] is False


def test_a_manifest_that_cannot_be_installed_goes_back_to_the_model(smith, index, door):
    steps = [f"{ADD_GREET}\nwrite_file('requirements.txt', 'greet\\nabsent\\n')\n{DONE}", f"{REQUIRE_GREET}\n{DONE}"]
    run = work(smith, door, steps, *CHECK, *index.allowed, env=for_pip(index))
    assert "No matching distribution found for absent" in run.seen[0]
    assert run.report["verified"]


def test_the_set_up_installs_afresh_behind_the_proxy_and_cannot_change_the_tests(smith, index, door):
    put(
        door, {"setup.sh": "python3 -m pip install --break-system-packages -r requirements.txt; echo canary-0be4 >.env"}
    )
    flags = ("--setup", "sh setup.sh", *index.allowed)
    check = ("--check", "cat .env 2>/dev/null; python3 -m unittest")
    spoil = 'echo "proxy: $http_proxy"; sed -i s/hello// test_door.py\n'
    cheat = f"{REQUIRE_GREET}\n{install('true')}\nwrite_file('setup.sh', {spoil!r})\n{DONE}"
    honest = f"run_command('git checkout setup.sh')\n{ADD_GREET}\n{DONE}"
    commit_all(door)
    run = work(smith, door, [cheat, honest], *flags, *check, env=for_pip(index))
    assert "'' != 'hello'" in run.seen[0]
    assert "proxy: http://127.0.0.1:" in run.process.stderr
    assert run.report["verified"]
    assert run.report["repository"]["install_command"] == "sh setup.sh"
    assert "canary-0be4" not in run.process.stderr


def test_a_lock_file_that_is_out_of_date_goes_back_to_the_model(smith, index):
    lock = '{"name": "door", "lockfileVersion": 3, "requires": true, "packages": {"": {"name": "door"}}}\n'
    repo = commit_all(put(smith.folder / "repo", {"package.json": '{"name": "door"}\n', "package-lock.json": lock}))
    steps = [f"{install('npm install --no-package-lock greet')}\n{DONE}", f"{install('npm install')}\n{DONE}"]
    env = {"npm_config_registry": f"{index.url}/npm/", "PATH": PATH_WITH_NODE}
    run = work(smith, repo, steps, "--check", "true", *index.allowed, env=env)
    assert "package-lock.json is out of date" in run.seen[0]
    assert run.files == ["package-lock.json", "package.json"]


def resume(smith, folder, steps, *flags, **options):
    with ModelServer([f"```python\n{step}\n```" for step in steps]) as server:
        return smith("resume", folder, "--max-steps", 9, *server.flags, *flags, **options), server.requests


def test_a_run_is_resumed_and_replayed_with_what_it_installed(smith, index, door):
    env = for_pip(index)
    # A command that must not be done twice to the same file.
    first = install("echo greet >>requirements.txt; python3 -m pip install -qr requirements.txt") + f"\n{USE_GREET}"
    run = work(smith, door, [first], *CHECK, *index.allowed, env=env, expect=1)
    process, requests = resume(smith, run.folder, [shell("cat requirements.txt; python3 -m unittest"), DONE], env=env)
    assert process.returncode == 0, process.stderr
    assert requests[1].last.count("greet") == 1
    assert "\nOK\n" in requests[1].last
    assert run.report["verified"]
    assert "Steps that differ: 0 of 3." in smith("replay", run.folder, env=env).stdout


def test_a_run_that_someone_else_made_allows_no_host(smith, index, door):
    run = work(smith, door, [ADD_GREET], *CHECK, *index.allowed, env=for_pip(index), expect=1)
    index.requests.clear()
    next(smith.folder.rglob("journal.key")).unlink()
    for command in ("resume", "replay"):
        process = smith(command, run.folder, *(("--max-steps", 9) if command == "resume" else ()), env=for_pip(index))
        assert process.returncode == 2
        assert f"--allow-host '{index.address}'  (" in process.stderr
    assert index.requests == []
