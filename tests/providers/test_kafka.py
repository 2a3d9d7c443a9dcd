import pytest
from confluent_kafka import Consumer, Producer, TopicPartition

from tests.providers.outcomes import succeeded
from tests.support.waiting import until

HANDLERS = """
import json

def orders():
    return [("a", json.dumps({"id": 1})), ("b", json.dumps({"id": 2}))]

def parse(message):
    return json.loads(message.value())

def order_id(message):
    return parse(message)["id"]
"""


@pytest.fixture(scope="module")
def cluster():
    """librdkafka's mock cluster, which listens on loopback for as long as this producer lives."""
    return Producer({"test.mock.num.brokers": 1})


@pytest.fixture(scope="module")
def engine(start_engine, cluster):
    [broker] = cluster.list_topics(timeout=30).brokers.values()
    config = {
        "bootstrap.servers": f"{broker.host}:{broker.port}",
        "auto.offset.reset": "earliest",
        "enable.auto.commit": False,
        # The mock makes a member that rejoins its group wait for nearly this long.
        "session.timeout.ms": 3000,
        "heartbeat.interval.ms": 500,
    }
    groups = ("watcher", "sharer", "reader", "sensor")
    engine = start_engine({name: {"conn_type": "kafka", "extra": config | {"group.id": name}} for name in groups})
    engine.write("handlers.py", HANDLERS)
    return engine


def send(cluster, topic, value):
    cluster.produce(topic, value, partition=0)
    assert cluster.flush(30) == 0


def test_each_message_starts_a_run_of_a_dag_scheduled_on_the_asset(engine, cluster):
    source = """
        from airflow.providers.common.messaging.triggers.msg_queue import MessageQueueTrigger
        from airflow.sdk import DAG, Asset, AssetWatcher, task

        trigger = MessageQueueTrigger(
            scheme="kafka", topics=["orders"], kafka_config_id="watcher", apply_function="handlers.parse"
        )
        orders = Asset("orders", watchers=[AssetWatcher(name="kafka", trigger=trigger)])

        with DAG("on_order", schedule=[orders]):
            @task
            def read(triggering_asset_events):
                return [event.extra["payload"] for event in triggering_asset_events[orders]]

            read()
    """
    cluster.list_topics("orders", timeout=30)
    engine.add("on_order", source)
    for number in (1, 2):
        send(cluster, "orders", f'{{"id": {number}}}')
        run = succeeded(engine.wait_for_runs("on_order", number)[-1])
        assert (run.record["run_type"], run.xcom("read")) == ("asset_triggered", [{"id": number}])

    engine.kill()
    send(cluster, "orders", '{"id": 3}')
    assert succeeded(engine.start().wait_for_runs("on_order", 3)[-1]).xcom("read") == [{"id": 3}]


def test_watchers_share_one_consumer_and_each_gets_every_message(engine, cluster):
    source = """
        from airflow.providers.apache.kafka.triggers.shared_stream import KafkaSharedStreamTrigger
        from airflow.sdk import DAG, Asset, AssetWatcher, task

        for name in ("left", "right"):
            trigger = KafkaSharedStreamTrigger(topics=["news"], kafka_config_id="sharer")
            with DAG(name, schedule=[Asset(name, watchers=[AssetWatcher(name="kafka", trigger=trigger)])]):
                task(task_id="read")(lambda: None)()
    """

    def payloads():
        events = engine.get("/assets/events", order_by="timestamp")["asset_events"]
        return [[each["extra"]["payload"] for each in events if each["name"] == name] for name in ("left", "right")]

    for value in ("one", "two"):
        send(cluster, "news", value)
    engine.add("left", source)
    until(lambda: payloads() == [["one", "two"]] * 2, lambda: f"{payloads()}\n{engine.output}")
    succeeded(engine.wait_for_runs("right", 1)[0])
    [broker] = cluster.list_topics(timeout=30).brokers.values()
    group = Consumer({"bootstrap.servers": f"{broker.host}:{broker.port}", "group.id": "sharer"})
    until(lambda: group.committed([TopicPartition("news", 0)], timeout=30)[0].offset == 2, "both to be committed")


def test_operators_and_the_deferred_sensor(engine, cluster):
    source = """
        from airflow.providers.apache.kafka.operators.consume import ConsumeFromTopicOperator
        from airflow.providers.apache.kafka.operators.produce import ProduceToTopicOperator
        from airflow.providers.apache.kafka.sensors.kafka import AwaitMessageSensor
        from airflow.sdk import DAG

        with DAG("topics", default_args={"kafka_config_id": "reader"}):
            (
                ProduceToTopicOperator(task_id="produce", topic="sales", producer_function="handlers.orders")
                >> ConsumeFromTopicOperator(
                    task_id="consume",
                    topics=["sales"],
                    apply_function="handlers.order_id",
                    max_messages=2,
                    max_batch_size=2,
                    return_apply_function_results=True,
                )
            )
            AwaitMessageSensor(
                task_id="wait",
                kafka_config_id="sensor",
                topics=["refunds"],
                apply_function="handlers.parse",
                xcom_push_key="refund",
            )
    """
    cluster.list_topics("refunds", timeout=30)
    engine.add("topics", source)
    run = engine.trigger("topics").wait_for("wait", "deferred")
    send(cluster, "refunds", '{"id": 9}')
    succeeded(run)
    assert (sorted(run.xcom("consume")), run.xcom("wait", "refund")) == ([1, 2], {"id": 9})
