"""The home, and the typed table of settings."""

from downwind.settings.sources import SettingError
from downwind.settings.table import Settings

__all__ = ["SettingError", "Settings"]
