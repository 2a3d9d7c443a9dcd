"""Values between tasks: as arguments, by XCom key, from the run's conf and from a Variable."""

from collections import Counter

from airflow.sdk import Param, Variable, dag, task


@dag(params={"text": Param("the wind turns and the mill turns with the wind", type="string")}, doc_md=__doc__)
def word_count():
    @task
    def split(params, ti):
        words = params["text"].split()
        ti.xcom_push(key="total", value=len(words))
        return words

    @task
    def rank(words):
        # Read inside a task: at the top of the file it would be read on every parse.
        how_many = int(Variable.get("top_words", default="2"))
        return [word for word, _ in Counter(words).most_common(how_many)]

    @task
    def report(top, ti):
        return f"Of {ti.xcom_pull(task_ids='split', key='total')} words, the commonest are {' and '.join(top)}."

    report(rank(split()))


word_count()
