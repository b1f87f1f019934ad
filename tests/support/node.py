"""A Node project that has installed the TypeScript client from its packed tarball."""

import fcntl
import os
import shutil
import subprocess

import pytest

from tests.support.process import ROOT

OFFICIAL = "@tencentdb-agent-memory/memory-sdk-ts-v2@1.0.1-beta.1"
INSTALL = ("npm", "install", "--no-audit", "--no-fund", "--prefer-offline", "--ignore-scripts")


def require_node():
    if not (shutil.which("node") and shutil.which("npm")):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("needs Node.js 18 or later, with npm")


def run(*command, cwd, env=None):
    done = subprocess.run(command, cwd=cwd, env=env, text=True, capture_output=True, timeout=180)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class NodeProject:
    """Built once for a test run, whatever the number of workers."""

    def __init__(self, tmp_path_factory):
        require_node()
        base = tmp_path_factory.getbasetemp()
        base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
        self.package, self.folder = base / "typescript", base / "node-project"
        with (base / "node.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (self.folder / "node_modules" / "memory-es").exists():
                self._install()

    def _install(self):
        built = shutil.ignore_patterns("node_modules", "dist", "*.tgz")
        shutil.copytree(ROOT / "clients/typescript", self.package, ignore=built, dirs_exist_ok=True)
        run(*INSTALL, cwd=self.package)
        run("npm", "pack", cwd=self.package)
        self.folder.mkdir(exist_ok=True)
        (self.folder / "package.json").write_text('{"private": true, "type": "module"}')
        run(*INSTALL, *self.package.glob("*.tgz"), OFFICIAL, cwd=self.folder)

    def compile(self, name, source):
        """Check the types strictly, against the installed package. Returns the JavaScript file."""
        file, tools = self.folder / f"{name}.ts", self.package / "node_modules"
        file.write_text(source)
        options = ["--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022"]
        types = ["--lib", "es2022", "--typeRoots", tools / "@types", "--types", "node"]
        run(tools / ".bin/tsc", *options, *types, file, cwd=self.folder)
        return file.with_suffix(".js")

    def run(self, name, source, env):
        return run("node", self.compile(name, source), cwd=self.folder, env=env)
