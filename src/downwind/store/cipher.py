"""Encryption at rest, for Variables and for Connections' passwords and extras."""

from __future__ import annotations

from cryptography.fernet import Fernet, InvalidToken, MultiFernet

from downwind.core.errors import Refused
from downwind.settings import SettingError, Settings
from downwind.store.keys import fernet_file, kept_secret


class WrongKey(Refused):
    pass


class Cipher:
    def __init__(self, settings: Settings) -> None:
        """The newest key encrypts. A key made here earlier still decrypts after the user sets their own."""
        self.key_file = fernet_file(settings)
        self._set_keys = settings.fernet_key
        self._made_keys: list[str] = []
        self._current()

    def _current(self) -> MultiFernet:
        """The file is read at each use, so that a rotation needs no restart. Keys that have left it still decrypt."""
        if not self._set_keys or self.key_file.exists():
            filed = kept_secret(self.key_file, lambda: Fernet.generate_key().decode()).split()
            self._made_keys = list(dict.fromkeys([*filed, *self._made_keys]))
        try:
            return MultiFernet(Fernet(key) for key in (*self._set_keys, *self._made_keys))
        except ValueError:
            where = "AIRFLOW__CORE__FERNET_KEY" if self._set_keys else self.key_file
            between = "commas" if self._set_keys else "line breaks"
            raise SettingError(f"{where} must hold keys of 32 bytes in URL-safe base64, between {between}.") from None

    def encrypt(self, text: str) -> str:
        return self._current().encrypt(text.encode()).decode()

    def decrypt(self, token: str, what: str) -> str:
        try:
            return self._current().decrypt(token).decode()
        except InvalidToken:
            raise WrongKey(
                f"{what} was encrypted with another key. Put that key in AIRFLOW__CORE__FERNET_KEY "
                f"(several may stand there, between commas), or restore {self.key_file}."
            ) from None
