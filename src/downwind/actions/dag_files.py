"""Taking in what the worker found in the DAGs folder."""

from __future__ import annotations

from collections.abc import Collection

from msgspec.structs import replace

from downwind.core.addresses import Address, at_commit
from downwind.core.messages import Listed, Parsed
from downwind.core.spec import DagSpec
from downwind.store import assets, dag_files, dags, labels
from downwind.store.dag_files import FileRecord
from downwind.store.dags import DagRecord
from downwind.store.database import Transaction


def record_parse(tx: Transaction, parsed: Parsed) -> None:
    """Of two files that define one id, the first to have done so keeps it, and the other gets an import error."""
    file = dag_files.get(tx, parsed.path) or FileRecord(path=parsed.path)
    former_source = file.source_hash
    file.source_hash = dags.keep_source(tx, parsed.source) if parsed.dags else dags.digest(parsed.source)
    own = {dag.dag_id: dag for dag in dags.of_file(tx, parsed.path)}
    rivals = {}
    for spec in parsed.dags:
        dag = own.pop(spec.dag_id, None) or dags.get(tx, spec.dag_id)
        if dag and dag.is_owned and dag.path != parsed.path:
            rivals[spec.dag_id] = dag.path
        else:
            _record_dag(tx, dag, spec, parsed, file.source_hash)
    _retire(tx, own.values(), for_good=parsed.error is None)

    errors = [parsed.error, *(_clash(dag_id, parsed.path, owner) for dag_id, owner in rivals.items())]
    file.error, file.contested = "\n".join(filter(None, errors)) or None, tuple(rivals)
    file.skipped, file.parsed_at, file.seconds = None, tx.now, parsed.seconds
    dag_files.save(tx, file)
    if former_source and former_source != file.source_hash:
        dags.forget_source(tx, former_source)


def record_listing(tx: Transaction, listed: Listed) -> None:
    """A bundle that cannot be fetched shows as an import error, under the address of the bundle as a whole."""
    present, known = set(listed.paths), {file.path: file for file in dag_files.every(tx)}
    faults = {str(Address(bundle)): error for bundle, error in listed.faults.items()}

    def is_gone(path: str) -> bool:
        return path not in present and Address.of(path).bundle not in listed.unlisted

    dag_files.forget(tx, list(filter(is_gone, known.keys() - listed.skipped.keys() - faults.keys())))
    for path, error in faults.items():
        dag_files.save(tx, replace(known.get(path, FileRecord(path=path)), error=error, parsed_at=tx.now))
    for path, why in listed.skipped.items():
        file = known.get(path)
        if file is None or file.skipped != why:
            dag_files.save(tx, FileRecord(id=file.id if file else 0, path=path, skipped=why))
    _retire(tx, [dag for dag in dags.every(tx) if is_gone(dag.path)], for_good=True)


def _record_dag(tx: Transaction, dag: DagRecord | None, spec: DagSpec, parsed: Parsed, source_hash: str) -> None:
    is_new, path = dag is None, parsed.path
    if dag is None:
        paused = tx.settings.paused_at_creation if spec.paused_at_creation is None else spec.paused_at_creation
        dag = DagRecord(dag_id=spec.dag_id, path=path, is_paused=paused, parsed_at=tx.now)
        dags.add(tx, dag)
    version_id = dags.record_version(tx, dag, spec, source_hash, at_commit(path, parsed.commit))
    if version_id != dag.version_id:
        assets.link_dag(tx, spec, is_new=is_new)
        labels.index(tx, spec, is_new=is_new)
        dags.set_next_plan(tx, dag, None, schedule_error=None)
    if dags.change(
        tx, dag, version_id=version_id, path=path, bundle_version=parsed.commit, is_stale=False, is_owned=True
    ):
        tx.post("dag", dag.dag_id)
    dags.change(tx, dag, parsed_at=tx.now)


def _retire(tx: Transaction, gone: Collection[DagRecord], *, for_good: bool) -> None:
    """A file that merely fails to load keeps its ids, so that a slip of the keyboard hands none to a copy."""
    released = set()
    for dag in gone:
        if dags.change(tx, dag, is_stale=True, is_owned=dag.is_owned and not for_good):
            tx.post("dag", dag.dag_id)
            released.add(dag.dag_id)
    if released and for_good:
        for file in dag_files.every(tx, broken=True):
            if released.intersection(file.contested):
                tx.post("file", file.path)


def _clash(dag_id: str, path: str, owner: str) -> str:
    return (
        f"The DAG id {dag_id!r} is defined in both {owner} and {path}. The one in {owner} is in force. "
        "Give one of them another id, or delete one file."
    )
