import os

import pytest


def need(present, reason):
    """Skip a test that lacks something outside the repository. CI must have it, so there the test fails."""
    if present:
        return
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)
