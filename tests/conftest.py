import os
import shutil

import pytest

from tests.scratch import Scratch, sealed_environment


@pytest.fixture(autouse=True)
def sealed(tmp_path, monkeypatch):
    """The library calls git from this process, so the process is sealed too."""
    environment = sealed_environment(tmp_path)
    for name in set(os.environ) - set(environment):
        monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def bare(tmp_path):
    """A backlog in git, with nothing installed."""
    return Scratch.create(tmp_path.resolve() / "my repo")


@pytest.fixture(scope="session")
def _installed(tmp_path_factory):
    repo = Scratch.create(tmp_path_factory.mktemp("installed") / "repo")
    repo.cli("init", "--hooks", "plain")
    repo.commit()
    return repo


@pytest.fixture
def repo(_installed, tmp_path):
    """With plain hooks. It is a copy, which also shows that a wired repository can be moved."""
    return Scratch(shutil.copytree(_installed.root, tmp_path.resolve() / "my repo", symlinks=True))
