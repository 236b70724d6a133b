import signal

import pytest

pytest.register_assert_rewrite("support")

from support.planted import Planted  # noqa: E402
from support.programs import Heisen  # noqa: E402

# A shell starts a background job with SIGINT ignored, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def heisen(tmp_path):
    program = Heisen(tmp_path)
    yield program
    program.close()


@pytest.fixture
def plant(tmp_path):
    """Makes a repository with a planted flake; see Planted."""
    return lambda name="planted", **options: Planted(tmp_path / name, **options)
