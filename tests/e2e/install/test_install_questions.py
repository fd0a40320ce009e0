"""In a conversation, a host that the user has not allowed is a question."""

import time

from support.chats import Chat, code, of_type
from support.model_server import ModelServer
from support.package_index import ADD_GREET, for_pip, install
from support.repos import CHECK, DONE


def question_in(events):
    [asked] = of_type(events, "approval_asked")
    return asked["request"]


def chat_about(smith, repo, index, server, *flags):
    return Chat(smith, "chat", "--repo", repo, *server.flags, *flags, env=for_pip(index))


def test_a_host_is_refused_and_then_allowed_for_the_run_and_its_resume_and_replay(smith, index, door):
    folder = smith.folder / "run"
    script = [code(install("python3 -m pip download --retries 0 -d /tmp greet")), code(ADD_GREET), code(DONE)]
    with ModelServer(script) as server, chat_about(smith, door, index, server, *CHECK, "--run-dir", folder) as chat:
        asked = question_in(chat.send("Greet."))
        assert (asked["kind"], asked["subject"]) == ("host", index.address)
        assert "pip download" in asked["detail"]
        question_in(chat.send("/no"))
        assert index.requests == []
        [finished] = of_type(chat.send("/yes"), "run_finished")
        assert finished["outcome"]["verified"]
        assert finished["details"]["notes"] == [
            "After you apply the patch, run: python3 -m pip install -r requirements.txt"
        ]
    assert "the user has not allowed" in server.requests[1].last

    with (
        ModelServer([code(install("python3 -m pip download -d /tmp greet; python3 -m unittest")), "Done."]) as server,
        Chat(smith, "resume", folder, *server.flags, env=for_pip(index)) as chat,
    ):
        assert of_type(chat.events + chat.send("Again."), "approval_asked") == []
    assert "Successfully downloaded" in server.requests[1].last
    assert "\nOK\n" in server.requests[1].last

    index.requests.clear()
    assert "Step 2: same" in smith("replay", folder, env=for_pip(index)).stdout
    assert index.requests != []

    # With the key that signed it gone, it is someone else's run.
    next(smith.folder.rglob("journal.key")).unlink()
    index.requests.clear()
    assert "the user has not allowed" in smith("replay", folder, "--repo", door, env=for_pip(index)).stdout
    assert index.requests == []


def test_a_resume_does_not_run_a_refused_command_though_its_host_was_allowed_later(smith, index, door):
    folder = smith.folder / "run"
    script = [
        code(install(f"python3 -c 'import urllib.request as u; u.urlopen(\"{index.url}/npm/{name}\")'"))
        for name in ("refused", "greet")
    ]
    with ModelServer([*script, "Done."]) as server, chat_about(smith, door, index, server, "--run-dir", folder) as chat:
        question_in(chat.send("Fetch."))
        question_in(chat.send("/no"))
        chat.send("/yes")
    with ModelServer(["Hello."]) as server, Chat(smith, "resume", folder, *server.flags, env=for_pip(index)) as chat:
        assert of_type(chat.events + chat.send("Hello."), "approval_asked") == []
    assert index.requests == ["/npm/greet"] * 2


def test_always_holds_for_later_runs_and_a_command_that_gave_up_waiting_runs_again(smith, index, door):
    impatient = (
        f"python3 -c 'import urllib.request as u; print(u.urlopen(\"{index.url}/npm/greet\", timeout=4).status)'"
    )
    step = code(f"print(install({impatient!r}, timeout=5))")
    with ModelServer([step, "Done."]) as server, chat_about(smith, door, index, server) as chat:
        question_in(chat.send("Fetch it."))
        time.sleep(5.5)
        chat.send("/always")
    assert "200\n[exit code 0]" in server.requests[1].last

    with ModelServer([step, code(DONE)]) as server:
        smith("run", "Fetch it.", "--repo", door, *server.flags, env=for_pip(index))
    assert "200\n[exit code 0]" in server.requests[1].last


def test_a_later_turn_is_verified_though_the_user_has_only_applied_the_patch(smith, index, door):
    script = [code(f"{ADD_GREET}\n{DONE}"), code(f"write_file('NOTES', 'Greets.')\n{DONE}")]
    with ModelServer(script) as server, chat_about(smith, door, index, server, *CHECK, *index.allowed) as chat:
        chat.send("Greet.")
        chat.send("/apply")
        assert (door / "requirements.txt").read_text() == "greet==1.0\n"
        [finished] = of_type(chat.send("Add a note."), "run_finished")
        assert finished["outcome"]["verified"]
        assert "not reproduced" in finished["turn"]["verdict"]
        assert finished["turn"]["verdict"].endswith("run: python3 -m pip install -r requirements.txt")
