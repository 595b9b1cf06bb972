import glob
import inspect
import os
import subprocess
import sys
import time


def test_nothing_is_patched(request):
    assert request.config.getoption("--squall") is False
    assert "pytest_squall.session" not in sys.modules
    assert inspect.isbuiltin(time.sleep)
    assert subprocess.run.__code__.co_filename == subprocess.__file__
    assert glob.glob("shop/*.charm") == []
    assert "SQUALL_SERVER" not in os.environ
