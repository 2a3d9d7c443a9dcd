"""The executors that `[core] executor` names, and which of them a task goes to."""

from __future__ import annotations

from dataclasses import dataclass, field

LOCAL, CELERY, KUBERNETES = "LocalExecutor", "CeleryExecutor", "KubernetesExecutor"

_SAME_AS = {"SequentialExecutor": LOCAL, "DebugExecutor": LOCAL}
_HYBRIDS = {"CeleryKubernetesExecutor": CELERY, "LocalKubernetesExecutor": LOCAL}
"""Airflow 2's pairs, which send a task to Kubernetes by its queue."""
_KUBERNETES_QUEUE = "kubernetes"


@dataclass(frozen=True)
class Executors:
    names: tuple[str, ...] = (LOCAL,)
    """The first is the default."""
    aliases: dict[str, str] = field(default_factory=dict)
    is_hybrid: bool = False

    @classmethod
    def parse(cls, text: str) -> Executors:
        """From entries between commas: a class's name or path, perhaps after an alias and a colon."""
        entries = [entry.strip().rpartition(":") for entry in text.split(",") if entry.strip()]
        names = [_class_of(path) for *_, path in entries]
        if not names:
            raise ValueError(f"name an executor, such as {LOCAL}")
        if len(names) == 1 and names[0] in _HYBRIDS:
            return cls((_HYBRIDS[names[0]], KUBERNETES), is_hybrid=True)
        aliases = {alias: name for (alias, *_), name in zip(entries, names, strict=True) if alias}
        return cls(tuple(dict.fromkeys(names)), aliases)

    @property
    def remote(self) -> list[str]:
        return [name for name in self.names if name != LOCAL]

    def choose(self, wanted: str | None, queue: str) -> str:
        """With no cluster at all every task is local, so that a cluster's DAGs can be tried on a laptop."""
        if self.names == (LOCAL,):
            return LOCAL
        if wanted:
            return self.aliases.get(wanted) or _class_of(wanted)
        return KUBERNETES if self.is_hybrid and queue == _KUBERNETES_QUEUE else self.names[0]


def _class_of(path: str) -> str:
    name = path.rpartition(".")[2] if path.startswith("airflow.") else path
    return _SAME_AS.get(name, name)
