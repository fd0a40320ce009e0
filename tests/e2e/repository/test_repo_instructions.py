"""AGENTS.md files and skills: which reach the model, and when."""

import pytest
from support.model_server import ModelServer
from support.repos import DONE, commit_all, put, shell, work

CANARY = "canary-90d4"

pytest_plugins = "support.repo_fixtures"


def skill(name, description, body="The body."):
    return f"---\nname: {name}\ndescription: {description}\n---\n{body}\n"


def test_instructions_come_from_the_user_and_from_the_top_down(tiered, tmp_path):
    put(tiered.folder, {"smith/config/AGENTS.md": "\ufeffRule one.\r\n", "AGENTS.md": "Above the work tree."})
    files = {
        "AGENTS.md": "Rule two, caf\u00e9.\r\n".encode("utf-16"),
        "CLAUDE.md": "Passed over.",
        "apps/CLAUDE.md": "Rule three.",
        "apps/web/docs/rules.md": "Rule four.",
        "apps/api/AGENTS.md": "Of a neighbour.",
    }
    top = put(tmp_path / "top", files)
    (top / "apps/web/AGENTS.md").symlink_to("docs/rules.md")
    text = work(tiered, commit_all(top) / "apps/web", [DONE]).requests[0].text
    places = [text.index(rule) for rule in ("Rule one.\n", "Rule two, caf\u00e9.\n", "Rule three.", "Rule four.")]
    assert places == sorted(places)
    assert not any(words in text for words in ("Above the", "Passed over", "neighbour", "\r", "\0", "\ufeff"))


def test_a_nested_file_comes_once_when_its_folder_is_first_touched(smith, repo):
    folders = ("read", "read/deep", "shell", "opened", "written", "later", "never")
    commit_all(
        put(
            repo,
            {
                f"{name}/{file}": f"Rule of {name}." if file != "a" else "a"
                for name in folders
                for file in ("AGENTS.md", "a")
            },
        )
    )
    steps = ["read_file('/testbed/read/deep/a')", shell("cd shell && cat a ../read/a"), "open('opened/a').read()"]
    run = work(smith, repo, [*steps, shell("echo b > $(echo wri)tten/b"), "never = 1"], expect=1)
    assert "Rule of" not in run.requests[0].text
    told = [[name for name in folders if f"Rule of {name}." in seen] for seen in run.seen]
    assert told == [["read", "read/deep"], ["shell"], ["opened"], ["written"]]

    with ModelServer(
        [f"```python\n{step}\n```" for step in ("read_file('read/a'), read_file('later/a')", DONE)]
    ) as server:
        resumed = smith("resume", run.folder, "--max-steps", 9, *server.flags)
    assert resumed.returncode == 0, resumed.stderr
    assert "another result" not in resumed.stderr
    assert [server.requests[-1].text.count(f"Rule of {name}.") for name in folders] == [1, 1, 1, 1, 1, 1, 0]
    assert smith("replay", run.folder).returncode == 0


def test_no_folder_is_missed_in_a_long_loop_or_a_long_command(smith, repo):
    put(repo, {f"p{number}/AGENTS.md": f"Rule {number}." for number in range(51)})
    loop = "for number in range(50):\n    list_files(f'p{number}')"
    run = work(smith, repo, [loop, "run_command('ls p50 #' + 'x' * 20_000)", DONE])
    assert [run.seen[0].count(f"Rule {number}.") for number in range(51)] == [1] * 50 + [0]
    assert "Rule 50." in run.seen[1]


@pytest.mark.parametrize(
    "target", ["outside.md", "top/.env", "top/.aws/a.md", "top/.git/a.md", "top/app/.env", "top/app/a.md"]
)
def test_no_link_leads_out_of_the_tree_or_to_a_secret(smith, tmp_path, target):
    top = commit_all(put(tmp_path / "top", {"app/sub/a": "a", "app/.agents/skills/b/SKILL.md": skill("b", "B.")}))
    put(tmp_path, {target: skill("a", CANARY)})
    for link in (
        "AGENTS.md",
        "app/AGENTS.md",
        "app/sub/AGENTS.md",
        "app/.agents/skills/a/SKILL.md",
        "app/.agents/skills/b/more",
    ):
        (top / link).parent.mkdir(exist_ok=True)
        (top / link).symlink_to(tmp_path / target)
    steps = ["read_file('sub/a')", "print(read_skill('b', 'more'))", f"print(read_skill('b', '{tmp_path / target}'))"]
    run = work(smith, top / "app", [*steps, DONE], "--hide", "a.md" if target == "top/app/a.md" else "*.private")
    assert CANARY not in run.everything
    assert run.process.stderr.count("AGENTS.md was not given to the model") == 3


def test_long_instructions_are_cut_and_the_user_is_told(smith, repo):
    put(repo, {"AGENTS.md": "\u00e9" * 9000 + "The end.", "big/AGENTS.md": "x" * 2_000_000, "big/a": "a"})
    run = work(smith, repo, ["read_file('big/a')", DONE])
    assert "\u00e9" * 8000 + "\n[cut here; read the file for the rest]" in run.requests[0].text
    assert "only the first 16,000 bytes of AGENTS.md" in run.process.stderr
    assert "big/AGENTS.md was not given to the model" in run.process.stderr


def test_a_skill_is_listed_by_its_description_and_loaded_on_demand(tiered, tmp_path):
    own = {
        "mine/SKILL.md": skill("mine", "'It''s mine.'", "Own body."),
        "mine/notes.md": "Own notes.",
        "mine/.env": CANARY,
    }
    put(tiered.folder / ".agents/skills", own | {"release/SKILL.md": skill("release", "Replaced.")})
    folded = skill("release", ">-\n  Cuts a\n  release.\nlicense: MIT", "Release body.")
    files = {
        ".agents/skills/outer/SKILL.md": skill("outer", "Use when: above.", "Outer body."),
        "app/.claude/skills/release/SKILL.md": folded.replace("\n", "\r\n").encode("utf-16"),
        "app/.claude/skills/broken/SKILL.md": "No front matter.",
    }
    top = put(tmp_path / "top", files)
    (top / "app/.agents").symlink_to(".claude")
    loads = "print(read_skill('release'), read_skill('outer'), read_skill('mine'), read_skill('mine', 'notes.md'))"
    run = work(tiered, commit_all(top) / "app", [loads, "print(read_skill('mine', '.env'))", "read_skill('x')", DONE])
    first = run.requests[0].text
    assert (
        "* outer: Use when: above.\n* release (.agents/skills/release/SKILL.md): Cuts a release.\n* mine: It's mine."
        in first
    )
    assert "body" not in first.partition("Do the work.")[2]
    assert len(run.report["system_prompt"]) < 2500
    assert all(text in run.seen[0] for text in ("Release body.", "Outer body.", "Own body.", "Own notes."))
    assert CANARY not in run.everything
    assert "mine, outer, release" in run.seen[2]
    assert "broken was left out: its front matter has no description" in run.process.stderr
