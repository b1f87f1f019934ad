"""The `memory-es` command. Heavy libraries are imported by the commands that need them."""

import importlib
import logging
import pkgutil


def main() -> None:
    from memory_es.cli.command import app
    from memory_es.cli.logs import Discreet

    handler = logging.StreamHandler()
    handler.setFormatter(Discreet("%(levelname)s %(message)s"))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("psycopg.pool").setLevel(logging.ERROR)  # an outage is reported once, by us
    for module in pkgutil.iter_modules([f"{__path__[0]}/commands"]):
        importlib.import_module(f"{__name__}.commands.{module.name}")
    app(prog_name="memory-es")
