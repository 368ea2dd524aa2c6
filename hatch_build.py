"""Compiles the kernels into the package as it is built, so that the first run need not."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

COMPILED = "stream_fim/native/compiled"


class CompileKernels(BuildHookInterface):
    def initialize(self, version, build_data):
        shutil.rmtree(Path(self.root, COMPILED), ignore_errors=True)
        # With no other folder named, kernels are kept in the package.
        environment = os.environ | {"NUMBA_CACHE_DIR": ""}
        command = sys.executable, "-m", "stream_fim.kafka.warmup"
        subprocess.run(command, cwd=self.root, env=environment, check=True)
        build_data["artifacts"].append(f"/{COMPILED}/")
