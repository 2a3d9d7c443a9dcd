"""How the authoring API refuses what Airflow has and Downwind lacks."""

from __future__ import annotations

NO_TEAMS = "Multi-team mode is out of scope: remove access_control=, and run one Downwind for each team."


class Unsupported(NotImplementedError):
    def __init__(self, feature: str, remedy: str) -> None:
        super().__init__(feature, remedy)

    def __str__(self) -> str:
        return f"Downwind does not support {self.args[0]}. {self.args[1]}"


class AssetAccessControl:
    def __init__(self, **teams: object) -> None:
        raise Unsupported("teams, and so not AssetAccessControl", NO_TEAMS)
