"""Buttons that lead from a task to an outside system. The task works out each address, and leaves it as an XCom."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from downwind.core.records import Stored
from downwind.sdk import plugins, serde
from downwind.sdk.log import task_log


class BaseOperatorLink(ABC):
    operators: ClassVar[Sequence[type]] = ()
    """In a plugin, the operators that get this link."""

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    def xcom_key(self) -> str:
        return f"_link_{type(self).__name__}"

    @abstractmethod
    def get_link(self, operator: Any, *, ti_key: Any) -> str: ...


def links_of(task: Any) -> dict[str, BaseOperatorLink]:
    """By name. A plugin's link for this operator replaces its own, which replaces a plugin's global one."""
    kind = getattr(task, "operator_class", type(task))
    loaded = plugins.load()
    own = task.operator_extra_links
    links = [link for plugin in loaded for link in plugin.global_operator_extra_links]
    links += () if isinstance(own, property) else own or ()  # Unknown until a mapped task is expanded.
    links += [link for plugin in loaded for link in plugin.operator_extra_links if kind in link.operators]
    return {link.name: link for link in links}


def addresses(links: dict[str, BaseOperatorLink], ti: Any) -> dict[str, Stored]:
    """By XCom key. A link that fails does not fail its task."""
    found = {}
    for name, link in links.items():
        try:
            get_link: Any = link.get_link
            by_key = "ti_key" in inspect.signature(get_link).parameters
            address = get_link(ti.task, ti_key=ti.key) if by_key else get_link(ti.task, ti.logical_date)
            found[link.xcom_key] = Stored(serde.dumps(address))
        except Exception:
            task_log.exception("The link %r could not be worked out.", name)
    return found
