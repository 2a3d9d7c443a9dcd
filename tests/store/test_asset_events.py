from contextlib import closing

from downwind.core.asks import FindAssetEvents
from downwind.core.assets import AliasSpec, AssetEvent, AssetSpec
from downwind.settings import Settings
from downwind.store import assets
from downwind.store.database import Database


def test_an_alias_has_only_its_own_events(tmp_path, database_url):
    settings = Settings({"DOWNWIND_HOME": str(tmp_path), "DOWNWIND_DATABASE_URL": database_url or ""})
    orders, names = AssetSpec("orders", "orders"), ("daily", "Daily", "d_ily", "d%", "daily-2", "täglich")
    with closing(Database(settings)) as database, database.write() as tx:
        asset_id = assets.declare(tx, orders)
        for name in names:
            event = AssetEvent(id=0, asset_id=asset_id, asset=orders, extra={}, timestamp=tx.now, aliases=("all", name))
            assets.add_event(tx, event, None)
        for name in names:
            found = assets.find_events(tx, FindAssetEvents(AliasSpec(name)))
            assert [event.aliases for event in found] == [("all", name)]
