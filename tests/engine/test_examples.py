import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from tests.support.waiting import until

EXAMPLES = Path(__file__).parents[2] / "examples" / "dags"


class Weather(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        winds = [{"harbour": "Brest", "knots": 12}, {"harbour": "Tórshavn, east", "knots": 30}]
        self.wfile.write(json.dumps({"winds": winds}).encode())


@pytest.fixture
def weather_url():
    with HTTPServer(("127.0.0.1", 0), Weather) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_every_example_runs(new_engine, postgres_url, weather_url):
    engine = new_engine()
    engine.env |= {
        "AIRFLOW__CORE__DAGS_FOLDER": str(EXAMPLES),
        "AIRFLOW_CONN_WAREHOUSE": postgres_url,
        "AIRFLOW_CONN_WEATHER": weather_url,
        "READINGS_INBOX": str(engine.scratch),
    }
    engine.start()
    results = {
        "harbour_winds": ("load", "Tórshavn, east"),
        "look_back": ("inspect", "sweep ended as success on try 1"),
        "meter_readings": ("add_up", 7),
        "morning_checks": ("sum_up", "All is well"),
        "word_count": ("report", "Of 10 words, the commonest are the and wind."),
    }
    assert results.keys() == {path.stem for path in EXAMPLES.glob("*.py")}
    for dag_id in results:
        engine.wait_for_dag(dag_id)
    engine.trigger("look_back")
    engine.trigger("word_count")
    waiting = until(lambda: engine.runs("meter_readings"))[0].wait_for("arrived", "deferred")
    (engine.scratch / f"readings_{waiting.record['logical_date'][:10]}.txt").write_text("3\n4\n")
    for dag_id, (task_id, value) in results.items():
        assert engine.wait_for_runs(dag_id, 1)[0].xcom(task_id) == value
