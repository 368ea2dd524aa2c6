"""Running a program as a person would see it."""

import os
import pty
import subprocess
from contextlib import suppress


def on_a_terminal(command, folder, environment=None):
    """What it wrote to standard output and standard error."""
    screen, device = pty.openpty()
    shown = b""
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=device, stderr=device):
        os.close(device)
        with suppress(OSError):  # Linux ends a terminal with an error.
            while data := os.read(screen, 1 << 16):
                shown += data
    os.close(screen)
    return shown.decode()
