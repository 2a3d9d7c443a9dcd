"""Which Airflow's meaning a DAG gets when it is valid in both.

It is decided once, so that a later change to the folder cannot shift any DAG's dates.
"""

from __future__ import annotations

import os

from downwind.core.spec import Generation
from downwind.sdk.discovery import Listing
from downwind.sdk.generation import Evidence
from downwind.settings import Settings


def first_evidence(settings: Settings, listing: Listing) -> Evidence | None:
    """None if nothing says which is meant."""
    from downwind.compat.generation import of_folder
    from downwind.compat.pins import pinned

    author = settings.sources.airflow_file_generation
    written = Evidence(author, f"Airflow {author} wrote {settings.sources.airflow_path}") if author else None
    if author == 2:
        return written
    shown = of_folder(settings.dags_folder / path for path in listing.files)
    if len(shown) == 1:
        return Evidence(min(shown), f"some DAG files are Airflow {min(shown)}'s alone")
    declared = written or pinned(settings.dags_folder)
    # Beside files that Airflow 2 cannot load, its pin is a left-over.
    return None if shown and declared and declared.generation == 2 else declared


def first_generation(settings: Settings, listing: Listing) -> Generation:
    evidence = first_evidence(settings, listing)
    return evidence.generation if evidence else 3


def settle_generation(settings: Settings, listing: Listing) -> None:
    # A user or `import-airflow` may have chosen since this process read its settings.
    chosen = Settings(settings.sources.environ).airflow_generation
    vars(settings)["airflow_generation"] = chosen or _decide(settings, listing)


def _decide(settings: Settings, listing: Listing) -> Generation:
    generation, reason, _ = first_evidence(settings, listing) or Evidence(3, "nothing says which is meant")
    news = f"DAGs that are valid in both Airflow 2 and 3 will get Airflow {generation}'s meaning, as {reason}."
    try:
        settings.record_generation(generation)
        print(f"{news} Wrote airflow_generation = {generation} to {settings.sources.own_path}.", flush=True)
    except OSError as error:
        print(f"{news} Set DOWNWIND_AIRFLOW_GENERATION={generation} to keep it so: {error}.", flush=True)
        os.environ["DOWNWIND_AIRFLOW_GENERATION"] = str(generation)
    return generation
