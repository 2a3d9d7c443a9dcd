"""Which Airflow's meaning a DAG gets when it is valid in both.

It is decided once, so that a later change to the folder cannot shift any DAG's dates.
"""

from __future__ import annotations

import os

from downwind.core.spec import Generation
from downwind.sdk.discovery import Listing
from downwind.settings import Settings


def first_generation(settings: Settings, listing: Listing) -> Generation:
    from downwind.compat.generation import of_folder

    if settings.sources.airflow_file_generation == 2:
        return 2
    return of_folder([settings.dags_folder / path for path in listing.files])


def settle_generation(settings: Settings, listing: Listing) -> None:
    generation = first_generation(settings, listing)
    news = f"DAGs that are valid in both Airflow 2 and 3 will get Airflow {generation}'s meaning."
    try:
        settings.sources.record("airflow_generation", str(generation), "For DAGs valid in both Airflow 2 and 3.")
        print(f"{news} Wrote airflow_generation = {generation} to {settings.sources.own_path}.", flush=True)
    except OSError as error:
        print(f"{news} Set DOWNWIND_AIRFLOW_GENERATION={generation} to keep it so: {error}.", flush=True)
        os.environ["DOWNWIND_AIRFLOW_GENERATION"] = str(generation)
    vars(settings)["airflow_generation"] = generation
