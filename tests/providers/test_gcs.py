from importlib import metadata

import pytest
import requests
from packaging.version import Version

from tests.providers.outcomes import succeeded


@pytest.fixture(scope="module")
def emulator(start_server, tools):
    port = start_server(tools / "gcp-storage-emulator", "start", "--host=127.0.0.1", "--port={port}", "--in-memory")
    return f"http://127.0.0.1:{port}"


@pytest.fixture(scope="module")
def engine(start_engine, emulator):
    anonymous = {"conn_type": "google_cloud_platform", "extra": {"is_anonymous": True, "project": "dummy"}}
    return start_engine({"google_cloud_default": anonymous}, STORAGE_EMULATOR_HOST=emulator)


def test_adding_many_providers_at_once_did_not_push_this_one_back():
    assert Version(metadata.version("apache-airflow-providers-google")) >= Version("22.8")


def test_operators_hook_and_sensor(engine, emulator):
    source = """
        import os
        from airflow.providers.google.cloud.hooks.gcs import GCSHook
        from airflow.providers.google.cloud.operators import gcs
        from airflow.providers.google.cloud.sensors.gcs import GCSObjectExistenceSensor
        from airflow.providers.google.cloud.transfers.gcs_to_gcs import GCSToGCSOperator
        from airflow.providers.google.cloud.transfers.local_to_gcs import LocalFilesystemToGCSOperator
        from airflow.sdk import DAG, task

        LOCAL = os.environ["SCRATCH"] + "/a.txt"

        with DAG("gcs", default_args=dict.fromkeys(["bucket", "bucket_name", "source_bucket"], "shop")):
            @task
            def shout():
                hook = GCSHook()
                hook.upload("shop", "loud.txt", data=hook.download("shop", "copy.txt").decode().upper())

            (
                gcs.GCSCreateBucketOperator(task_id="bucket")
                >> [
                    GCSObjectExistenceSensor(task_id="wait", object="gcs.txt", poke_interval=0.2),
                    LocalFilesystemToGCSOperator(task_id="put", src=LOCAL, dst="{{ dag.dag_id }}.txt"),
                ]
                >> GCSToGCSOperator(task_id="copy", source_object="gcs.txt", destination_object="copy.txt")
                >> shout()
                >> gcs.GCSDeleteObjectsOperator(task_id="tidy", objects=["gcs.txt"])
                >> gcs.GCSListObjectsOperator(task_id="list")
            )
    """
    (engine.scratch / "a.txt").write_text("café", "utf-8")
    run = succeeded(engine.play("gcs", source))
    assert sorted(run.xcom("list")) == ["copy.txt", "loud.txt"]
    assert requests.get(f"{emulator}/download/storage/v1/b/shop/o/loud.txt?alt=media").content.decode() == "CAFÉ"
    [link] = engine.get(f"{run.path}/taskInstances/bucket/links")["extra_links"].values()
    assert "/storage/browser/shop" in link
