"""Chains of official providers' operators, which write to a real PostgreSQL and to a stand-in for S3."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psycopg

from benchmarks.dags.stamps import PROVIDER_LENGTH
from benchmarks.playing import HERE, equip, hop, play

MODULES = ("amazon.aws.operators.s3", "common.sql.operators.sql", "postgres.hooks.postgres")
TASKS = sorted(f"t{n}" for n in range(PROVIDER_LENGTH))


class Upload(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # Or boto3 waits a second for leave to send the body.

    def do_PUT(self):
        self.server.uploads.append((self.path, self.rfile.read(int(self.headers["Content-Length"])).decode()))
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *args):
        pass


@contextlib.contextmanager
def bucket():
    with ThreadingHTTPServer(("127.0.0.1", 0), Upload) as server:
        server.uploads = []
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server
        finally:
            server.shutdown()


def measure(engine, warehouse_url):
    equip(engine, *(HERE / "provider_dags").glob("*.py"))
    with bucket() as s3, psycopg.connect(warehouse_url, autocommit=True) as warehouse:
        warehouse.execute("CREATE TABLE done (task_id text)")
        place = {"endpoint_url": f"http://127.0.0.1:{s3.server_port}", "region_name": "eu-west-1"}
        engine.env |= {
            "AIRFLOW_CONN_WAREHOUSE": warehouse_url,
            "AIRFLOW_CONN_AWS_DEFAULT": json.dumps({"conn_type": "aws", "login": "a", "password": "-", "extra": place}),
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        try:
            engine.start()
            dag_ids = ("amazon_provider", "postgres_provider")
            figures = {dag_id: hop(play(engine, dag_id, PROVIDER_LENGTH)) for dag_id in dag_ids}
        finally:
            engine.kill()
        assert sorted(task for (task,) in warehouse.execute("SELECT task_id FROM done")) == TASKS
        assert sorted(s3.uploads) == [(f"/bucket/{task}", task) for task in TASKS]
    return figures
