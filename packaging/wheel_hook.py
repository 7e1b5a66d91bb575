"""Builds the driver and the command with Cargo, and puts both into the wheel."""

import json
import platform
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CargoHook(BuildHookInterface):  # type: ignore[misc, type-arg, unused-ignore]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        identity = json.loads((root / "vendor-icd.json").read_text())
        subprocess.run(
            ["cargo", "build", "--release", "--locked", "-p", "ferrocl-icd", "-p", "ferrocl-cli"],
            cwd=root,
            check=True,
        )
        metadata = subprocess.check_output(["cargo", "metadata", "--no-deps", "--format-version=1"], cwd=root)
        built = Path(json.loads(metadata)["target_directory"], "release")

        # The loader in pyopencl's wheel reads the .icd files beside it, and $ORIGIN is that same folder.
        self.scratch = tempfile.TemporaryDirectory()
        icd_file = Path(self.scratch.name, identity["icd_file"])
        icd_file.write_text(f"$ORIGIN/../../ferrocl/{identity['library']}\n")

        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-linux_{platform.machine()}"
        build_data["force_include"] |= {
            str(built / identity["library"]): f"ferrocl/{identity['library']}",
            str(built / "ferrocl"): "ferrocl/ferrocl",
            str(icd_file): f"pyopencl/.libs/{icd_file.name}",
        }

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
