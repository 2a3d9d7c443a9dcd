"""How the authoring API refuses what Airflow has and Downwind lacks."""

from __future__ import annotations


class Unsupported(NotImplementedError):
    def __init__(self, feature: str, remedy: str) -> None:
        super().__init__(feature, remedy)

    def __str__(self) -> str:
        return f"Downwind does not support {self.args[0]}. {self.args[1]}"
