"""The chain and the fan-out as Dagster jobs, with a process from its fork server for each op."""

import dagster
from stamps import LENGTH, WIDTH, note


@dagster.op(ins={"after": dagster.In(dagster.Nothing)}, out=dagster.Out(dagster.Nothing))
def step(context):
    """`Nothing` orders the ops, and spares Dagster from storing an output."""
    note(context.job_name, context.op.name)


@dagster.job
def chain():
    after = []
    for n in range(LENGTH):
        after = [step.alias(f"t{n}")(after=after)]


@dagster.job
def fan_out():
    first = step.alias("first")()
    step.alias("last")(after=[step.alias(f"t{n}")(after=first) for n in range(WIDTH)])


def main(slots):
    forking = {"forkserver": {"preload_modules": [__name__, "dagster_postgres"]}}
    config = {"execution": {"config": {"multiprocess": {"max_concurrent": slots, "start_method": forking}}}}
    instance = dagster.DagsterInstance.get()
    for job in (chain, fan_out):
        with dagster.execute_job(dagster.reconstructable(job), instance, run_config=config) as result:
            assert result.success
