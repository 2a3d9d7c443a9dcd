from playwright.sync_api import expect

ASKING = """
    from airflow.sdk import DAG, Param
    from airflow.providers.standard.operators.hitl import ApprovalOperator, HITLOperator

    with DAG("asking"):
        ApprovalOperator(task_id="ship", subject="Ship <b>it</b>?", body="It has **3** changes.")
        form = {"count": Param(1, type="integer", maximum=9), "reason": Param("", type="string")}
        HITLOperator(task_id="order", subject="Order more?", options=["Tea", "Joe's"], params=form)
"""


def test_questions_are_answered_from_the_inbox_and_from_a_link(new_engine, visit):
    engine = new_engine().start()
    engine.add("asking", ASKING)
    run = engine.trigger("asking", dag_run_id="r").wait_for("order", "awaiting_input")

    page = visit(f"{engine.url}/inbox")
    page.get_by_role("link", name="Ship <b>it</b>?").click()
    expect(page.locator(".prose strong")).to_have_text("3")
    page.get_by_role("button", name="Approve").click()
    expect(page.locator(".facts")).to_contain_text("by admin")

    page.goto(f"{engine.url}/dags/asking/runs/r/tasks/order/required_actions?_options=Joe%27s&count=4&map_index=-1")
    page.get_by_role("button", name="Answer…").click()
    page.get_by_label("reason").fill("thirst")
    page.get_by_role("button", name="Answer", exact=True).click()

    assert run.wait().xcom("ship")["chosen_options"] == ["Approve"]
    order = run.xcom("order")
    assert (order["chosen_options"], order["params_input"]) == (["Joe's"], {"count": 4, "reason": "thirst"})
    page.goto(f"{engine.url}/inbox?show=answered")
    expect(page.locator("tbody tr")).to_have_count(2)
