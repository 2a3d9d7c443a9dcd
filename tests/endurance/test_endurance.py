"""The long checks, cut short."""

from tests.endurance.kills import VICTIMS, Campaign


def test_one_kill_of_each_kind_loses_and_repeats_nothing(new_engine, database_url):
    campaign = Campaign(new_engine(database_url), seed=1)
    assert campaign.run(len(VICTIMS)) == []
    assert {mark.dag_id for mark in campaign.marks()} >= {"chain", "fan", "waits", "consumer"}
