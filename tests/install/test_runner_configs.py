"""`init` edits the one config that the runner reads, and so switches none of the team's hooks off."""

import pytest

from tests.install.tools import MARK, RUNNER_CONFIG
from tests.scratch import ACTIVE

YML = ".pre-commit-config.yml"


@pytest.mark.parametrize("is_installed", [True, False])
def test_under_prek_a_yml_config_gets_the_entry_and_uninstall_takes_it_out(bare, is_installed):
    bare.write(YML, RUNNER_CONFIG)
    if is_installed:
        bare.run("prek", "install")
    bare.cli("init", "--hooks", "pre-commit")
    bare.task(1, "In Progress")
    said = bare.commit().said
    assert MARK in said and "backlog-memory." in said and not bare.exists(".pre-commit-config.yaml")
    bare.cli("uninstall")
    assert bare.read(YML) == RUNNER_CONFIG
    assert bare.git("check-attr", "merge", ACTIVE).stdout == f"{ACTIVE}: merge: text\n"


def test_a_prek_toml_is_refused_and_nothing_changes(bare):
    bare.write("prek.toml", "repos = []\n")
    bare.commit()
    assert "prek.toml" in bare.cli("init", "--hooks", "pre-commit", status=1).stderr
    assert bare.status() == [] and not bare.exists(".git/hooks/pre-commit")


def test_init_renews_the_command_of_its_own_entry(bare):
    bare.cli("init", "--hooks", "pre-commit")
    current = bare.read(".pre-commit-config.yaml")
    bare.replace(".pre-commit-config.yaml", "exit 1", "exit 0")
    bare.cli("init")
    assert bare.read(".pre-commit-config.yaml") == current
