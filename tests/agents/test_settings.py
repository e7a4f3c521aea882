"""Our hooks in and out of a settings file, which keeps every byte of the user's."""

import json
import random

import pytest

from backlog_memory.agents.hosts import CURSOR, GEMINI
from backlog_memory.install import agent_settings, jsonc

MINE = '{"hooks": [{"type": "command", "command": "mine // not a comment"}]}'
SETTINGS = [
    '{\n  // agreed\n  "theme": "plain"\n}\n',
    '{\n  "theme": "plain" // last, with a quote " and a brace }\n}',
    '/* top */\n{\n\t"theme": "é",\n}\n// bottom\n',
    "{\n  // nothing yet\n}\n",
    '{"theme": "plain", "zoom": 1.00}',
    f'{{\n    "hooks": {{\n        "AfterTool": [\n            {MINE} /* mine */\n        ]\n    }}\n}}\n',
    f'{{"hooks": {{"SessionStart": [{MINE}], "enabled": true}}}}',
    '{\n  "hooks": {\n    // none yet\n  }\n}\n',
]


def installed(text, host=GEMINI):
    return agent_settings.with_hooks(text, host, list(host.events))


@pytest.mark.parametrize("text", SETTINGS)
def test_adding_keeps_the_comments_and_wires_each_event_once(text):
    new = installed(text)
    assert agent_settings.current_events(new, GEMINI) == list(GEMINI.events) and installed(new) == new
    assert jsonc.comments(new) == jsonc.comments(text)


@pytest.mark.parametrize("text", SETTINGS)
def test_taking_out_leaves_what_was_there(text):
    left = agent_settings.without_hooks(installed(text), GEMINI)
    assert left.replace(",\n}", "\n}") == text.replace(",\n}", "\n}")  # but for a trailing comma


@pytest.mark.parametrize("host", [GEMINI, CURSOR])
def test_a_new_file_is_plain_indented_json_and_goes_again(host):
    new = installed("", host)
    assert new == json.dumps(json.loads(new), indent=2) + "\n" and agent_settings.without_hooks(new, host) == ""


def test_a_hook_of_the_users_in_our_group_stays():
    settings = json.loads(installed(""))
    settings["hooks"]["AfterTool"][0]["hooks"].append({"command": "mine"})
    left = agent_settings.without_hooks(json.dumps(settings), GEMINI)
    assert json.loads(left) == {
        "hooks": {"AfterTool": [{"matcher": GEMINI.matcher("file"), "hooks": [{"command": "mine"}]}]}
    }


def test_a_timeout_that_the_user_changed_stays():
    changed = installed("").replace("10000", "30000")
    assert installed(changed) == changed


@pytest.mark.parametrize("seed", range(200))
def test_any_item_can_be_added_or_removed_wherever_the_comments_stand(seed):
    draw = random.Random(seed)
    items = list(range(draw.randrange(1, 4)))
    tokens = ["[", *" , ".join(map(str, items)).split(), draw.choice(["", ","]), "]"]
    text = "".join(token + draw.choice(["", " ", "\n  ", " // a, ]\n", "/* b, */"]) for token in tokens)
    at = draw.choice(items)
    longer, shorter = jsonc.added(text, (), "new"), jsonc.removed(text, (at,))
    assert jsonc.load(longer) == [*items, "new"] and jsonc.load(shorter) == items[:at] + items[at + 1 :]
    assert jsonc.comments(longer) == jsonc.comments(shorter) == jsonc.comments(text)
