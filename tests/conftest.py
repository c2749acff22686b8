import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder that holds bench/Set5, bench/Set14 and peer/."""
    if "SR_DATA" not in os.environ:
        pytest.skip("SR_DATA does not name the folder of benchmark sets")
    return Path(os.environ["SR_DATA"])
