import gzip
import shutil
from glob import glob

import boto3
import pytest

from tests.providers.outcomes import succeeded
from tests.support.waiting import until


@pytest.fixture(scope="module")
def s3(moto):
    client = boto3.client("s3", **moto)
    for bucket in ("inbox", "lake", "xcoms"):
        client.create_bucket(Bucket=bucket)
    return client


@pytest.fixture(scope="module")
def engine(start_engine, moto, s3):
    return start_engine(
        {"aws_default": {"conn_type": "aws", "extra": moto}},
        AIRFLOW__CORE__TEST_CONNECTION="Enabled",
        AIRFLOW__CORE__XCOM_BACKEND="airflow.providers.common.io.xcom.backend.XComObjectStorageBackend",
        AIRFLOW__COMMON_IO__XCOM_OBJECTSTORAGE_PATH="s3://aws_default@xcoms/values",
        AIRFLOW__COMMON_IO__XCOM_OBJECTSTORAGE_THRESHOLD="1000",
        AIRFLOW__COMMON_IO__XCOM_OBJECTSTORAGE_COMPRESSION="gzip",
    )


def objects(s3, bucket):
    keys = [each["Key"] for each in s3.list_objects_v2(Bucket=bucket).get("Contents", ())]
    return {key: s3.get_object(Bucket=bucket, Key=key)["Body"].read() for key in keys}


def test_operators_and_hook(engine, s3):
    source = """
        from airflow.providers.amazon.aws.hooks.s3 import S3Hook
        from airflow.providers.amazon.aws.operators import s3
        from airflow.sdk import DAG, task

        with DAG("objects"):
            @task
            def shout(key):
                hook = S3Hook()
                hook.load_string(hook.read_key(key, "shop").upper(), f"loud/{key}", "shop")

            listed = s3.S3ListOperator(task_id="list", bucket="shop")
            (
                s3.S3CreateBucketOperator(task_id="bucket", bucket_name="shop")
                >> s3.S3CreateObjectOperator(task_id="put", s3_key="s3://shop/a", data="café {{ dag_run.conf.n }}")
                >> s3.S3CopyObjectOperator(task_id="copy", source_bucket_key="s3://shop/a", dest_bucket_key="s3://shop/b")
                >> listed
            )
            tidy = s3.S3DeleteObjectsOperator(task_id="tidy", bucket="shop", keys=listed.output)
            shout.expand(key=listed.output) >> tidy
    """
    run = succeeded(engine.play("objects", source, conf={"n": 7}))
    assert run.xcom("list") == ["a", "b"]
    assert objects(s3, "shop") == dict.fromkeys(["loud/a", "loud/b"], "CAFÉ 7".encode())


def test_a_connection_is_tested_by_its_providers_hook(engine):
    assert "success" in engine.cli("connections", "test", "aws_default").stdout


def test_sensors_wait_for_a_key_in_every_mode(engine, s3):
    source = """
        from airflow.providers.amazon.aws.sensors.s3 import S3KeySensor
        from airflow.sdk import DAG

        with DAG("waits", default_args={"bucket_key": "s3://inbox/{{ dag.dag_id }}.csv", "poke_interval": 0.2}):
            S3KeySensor(task_id="poking")
            S3KeySensor(task_id="deferred", deferrable=True)
            S3KeySensor(
                task_id="checked",
                deferrable=True,
                bucket_name="inbox",
                bucket_key="wait*.csv",
                wildcard_match=True,
                check_fn=lambda files, **context: files[0]["Size"] == 3,
            )
            S3KeySensor(task_id="late", deferrable=True, bucket_key="s3://inbox/never", timeout=2)
    """
    engine.add("waits", source)
    run = engine.trigger("waits").wait_for("late", "failed")
    run.wait_for("poking", "running").wait_for("deferred", "deferred").wait_for("checked", "deferred")
    s3.put_object(Bucket="inbox", Key="waits.csv", Body=b"1,2")
    succeeded(run, but={"late": "failed"})
    assert "Timeout" in run.log("late")
    assert "Poking for key : s3://inbox/waits.csv" in run.log("poking")


def test_object_storage_paths(engine, s3):
    source = """
        import os
        from airflow.sdk import DAG, ObjectStoragePath, task

        LAKE = ObjectStoragePath("s3://aws_default@lake/")

        with DAG("paths"):
            @task
            def write():
                (LAKE / "raw").mkdir(exist_ok=True)
                with (LAKE / "raw" / "a b.txt").open("w", encoding="utf-8") as file:
                    file.write("café")
                (LAKE / "raw/deep/c.bin").write_bytes(b"123")
                return LAKE / "raw"

            @task
            def look(folder):
                file = folder / "a b.txt"
                return {
                    "children": sorted(str(each) for each in folder.iterdir()),
                    "found": [each.read_bytes().decode() for each in folder.glob("**/*.bin")],
                    "kinds": [folder.is_dir(), file.is_file(), (folder / "absent").exists()],
                    "file": [file.bucket, file.key, file.stat().st_size, file.read_text(encoding="utf-8")],
                }

            @task
            def shuffle(folder):
                local = ObjectStoragePath("file://" + os.environ["SCRATCH"]) / "down.txt"
                (folder / "a b.txt").copy(local)
                local.copy(LAKE / "up.txt")
                (LAKE / "up.txt").rename(LAKE / "renamed.txt")
                (folder / "deep").move(LAKE / "moved", recursive=True)
                (folder / "a b.txt").unlink()

            folder = write()
            look(folder) >> shuffle(folder)
    """
    assert succeeded(engine.play("paths", source)).xcom("look") == {
        "children": ["s3://aws_default@lake/raw/a b.txt", "s3://aws_default@lake/raw/deep"],
        "found": ["123"],
        "kinds": [True, True, False],
        "file": ["lake", "raw/a b.txt", 5, "café"],
    }
    assert objects(s3, "lake") == {"moved/c.bin": b"123", "renamed.txt": "café".encode()}


def test_clients_made_as_the_file_loads_still_work_in_its_tasks(engine, s3):
    source = """
        from airflow.providers.amazon.aws.hooks.s3 import S3Hook
        from airflow.sdk import DAG, ObjectStoragePath, task

        hook = S3Hook()
        assert hook.check_for_bucket("inbox")

        with DAG("eager"):
            @task
            def read(path):
                return [path.read_text(), hook.read_key(path.key, path.bucket)]

            for path in ObjectStoragePath("s3://aws_default@inbox/tables").iterdir():
                read.override(task_id=path.name)(path)
    """
    for name in "abc":
        s3.put_object(Bucket="inbox", Key=f"tables/{name}", Body=name.upper())
    run = succeeded(engine.play("eager", source))
    assert [run.xcom(name) for name in "abc"] == [["A", "A"], ["B", "B"], ["C", "C"]]


def test_large_xcoms_go_to_the_bucket(engine, s3):
    source = """
        from airflow.sdk import DAG, task

        with DAG("large"):
            lengths = task(task_id="lengths")(lambda text: len(text))
            lengths.expand(text=task(task_id="texts")(lambda: ["x" * 900, "y" * 800])())
    """
    run = succeeded(engine.play("large", source))
    assert [run.xcom("lengths", map_index=index) for index in (0, 1)] == [900, 800]
    [(key, stored)] = objects(s3, "xcoms").items()
    assert key.startswith("values/")
    assert b"y" * 800 in gzip.decompress(stored)


def test_logs_are_archived_through_a_connection_and_read_back(start_engine, moto, s3):
    engine = start_engine(
        {"archive": {"conn_type": "aws", "extra": moto}},
        AIRFLOW__LOGGING__REMOTE_LOGGING="True",
        AIRFLOW__LOGGING__REMOTE_BASE_LOG_FOLDER="s3://logs/prod",
        AIRFLOW__LOGGING__REMOTE_LOG_CONN_ID="archive",
        AIRFLOW__LOGGING__DELETE_LOCAL_LOGS="True",
        AIRFLOW__CORE__KILLED_TASK_CLEANUP_TIME="0",
    )
    s3.create_bucket(Bucket="logs")
    source = "from airflow.sdk import DAG, task\nwith DAG('said'):\n    task(lambda: print('café'), task_id='t')()"
    run = succeeded(engine.play("said", source))
    until(lambda: not glob("**/*.log", root_dir=engine.home / ".downwind/logs", recursive=True), lambda: engine.output)
    key = f"prod/dag_id=said/run_id={run.run_id}/task_id=t/attempt=1.log"
    assert "café" in objects(s3, "logs")[key].decode()
    assert "café" in engine.cli("tasks", "logs", "said", "t").stdout

    shutil.rmtree(engine.home / ".downwind/logs/.restored")
    engine.api("DELETE", "/connections/archive")
    refused = engine.request("GET", f"{run.path}/taskInstances/t/logs/1")
    assert refused.status_code == 503 and "The fetch of the log from s3://logs/prod failed" in refused.text
    assert "The log is out of reach" in engine.http.get(f"{engine.url}/dags/said/runs/{run.run_id}/tasks/t").text
