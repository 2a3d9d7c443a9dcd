"""The home, and the typed table of settings."""

from downwind.settings.home import Settings
from downwind.settings.sources import SettingError

__all__ = ["SettingError", "Settings"]
