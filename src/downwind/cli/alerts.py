"""`downwind alerts`."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from downwind.cli import flags, output
from downwind.core.errors import Unusable

if TYPE_CHECKING:
    from downwind.cli.main import Commands


def register(commands: Commands) -> None:
    verbs = flags.group(commands, "alerts", "try out the installation's alerts")
    flags.command(verbs, "test", test, "send a test alert to each destination")


def test(_: Namespace) -> int:
    from downwind.actions.alerts import make
    from downwind.cli import home
    from downwind.scheduler.alerts.courier import Courier

    database = home.database()
    if not database.settings.alerts:
        raise Unusable(
            "Alerts have no destination. Set DOWNWIND_ALERTS to a webhook's address, or to mailto:NAME@HOST."
        )
    with home.reading() as tx:
        alert = make(tx, "test", "Downwind's alerts reach you", f"{home.user()} ran `downwind alerts test`.")
    status = 0
    for courier in Courier.every(database):
        if fault := courier.send([alert]):
            status = 1
        output.say(f"It did not reach {courier}: {fault}" if fault else f"It reached {courier}.")
    return status
