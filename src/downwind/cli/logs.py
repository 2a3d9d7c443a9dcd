"""How Downwind's own processes log."""

from __future__ import annotations

import logging


def configure() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)-7s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("downwind").setLevel(logging.INFO)
