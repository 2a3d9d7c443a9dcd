"""The triggers that watch assets on behalf of the DAGs scheduled on them."""

from __future__ import annotations

from collections.abc import Collection

from downwind.core import wire
from downwind.core.assets import AssetSpec, links
from downwind.core.messages import Order, StartTrigger, StopTrigger
from downwind.core.spec import DagSpec
from downwind.store.dags import digest


class Watchers:
    """One runs for each asset and trigger, however many DAGs want it."""

    def __init__(self, orders: list[Order]) -> None:
        self._orders = orders
        self._wanted: dict[str, dict[str, StartTrigger]] = {}
        self.running: dict[str, StartTrigger] = {}

    def set_dag(self, dag_id: str, spec: DagSpec | None, path: str = "") -> None:
        """Without a spec, the DAG wants none."""
        wanted = {}
        for asset in links(spec.asset_condition) if spec and spec.asset_condition else ():
            if isinstance(asset, AssetSpec):
                for trigger in asset.watchers:
                    name = f"watcher-{digest(wire.encode((asset.name, asset.uri, trigger)))}"
                    wanted[name] = StartTrigger(name, path, trigger, watched=(asset.name, asset.uri))
        had = self._wanted.pop(dag_id, None)
        if wanted:
            self._wanted[dag_id] = wanted
        if wanted or had:
            self._settle(self.running.keys())

    def greet(self, triggers: Collection[str]) -> None:
        self._settle([name for name in triggers if name in self.running])

    def _settle(self, started: Collection[str]) -> None:
        wanted = {name: watcher for watchers in self._wanted.values() for name, watcher in watchers.items()}
        self._orders += [StopTrigger(name) for name in started if name not in wanted]
        self._orders += [order for name, order in wanted.items() if name not in started]
        self.running = wanted
