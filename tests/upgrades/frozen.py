"""The folders that `freeze` wrote, and how to put one back."""

import json
from datetime import datetime
from pathlib import Path

import psycopg

from memory_es.store.postgres import citus

FOLDER = Path(__file__).with_name("releases")
NAMES = sorted(path.name for path in FOLDER.glob("format-*"))


class FrozenRelease:
    def __init__(self, name):
        self.folder = FOLDER / name
        expected = json.loads(self.read("expected.json"))
        self.frozen_at = datetime.fromisoformat(expected["frozen_at"])
        self.config, self.keys = expected["config"], expected["keys"]
        self.pins, self.answers = expected["pins"], expected["answers"]
        self.files = json.loads(self.read("data_dir.json"))

    def read(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def restore_database(self, url):
        """In place of whatever the database holds."""
        with psycopg.connect(url) as db:
            db.execute("DROP SCHEMA log, derived, work, private, scoping, reporting CASCADE")
            db.execute("DROP TABLE alembic_version")
            with citus.coordinator_only(db):
                db.execute(self.read("database.sql"))

    def restore_data_dir(self, folder):
        folder.mkdir(mode=0o700)
        for path, text in self.files.items():
            (folder / path).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            (folder / path).write_bytes(text.encode())
