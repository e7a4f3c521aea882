import shutil

import pytest

from tests.agents.story import tell
from tests.scratch import Scratch


@pytest.fixture(scope="session")
def _told(_installed, tmp_path_factory):
    repo = Scratch(shutil.copytree(_installed.root, tmp_path_factory.mktemp("story") / "repo", symlinks=True))
    tell(repo)
    return repo


@pytest.fixture
def story(_told, tmp_path):
    """The repository of `story.py`, with no host set up yet."""
    return Scratch(shutil.copytree(_told.root, tmp_path.resolve() / "my repo", symlinks=True))
