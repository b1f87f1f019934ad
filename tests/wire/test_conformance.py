import subprocess
import sys
from pathlib import Path

from tests.wire import conformance


def test_a_server_process_passes_every_check_of_the_contract(installation):
    server = installation.serve()
    key = installation.json("keys", "create", "--name", "check", "--allow", "read,write,audit")
    command = [sys.executable, Path(conformance.__file__), server.url, "--key", key["key"]]

    done = subprocess.run([*command, "--extraction"], capture_output=True, text=True, timeout=120)

    checks = len(conformance.CHECKS) + len(conformance.EXTRACTION_CHECKS)
    assert done.stdout == f"{checks} passed, 0 failed\n"
