"""Refuses the kinds of remote logging that Airflow's providers have and Downwind has not."""

from __future__ import annotations

from downwind.settings.sources import SettingError, Sources

_NOT_FILES = ("cloudwatch", "stackdriver", "wasb", "wasbs")
_HANDLERS_OWN = ("encrypt_s3_logs", "google_key_path", "remote_task_handler_kwargs")


def check_remote_logging(folder: str, sources: Sources) -> None:
    scheme, _, place = folder.partition("://")
    if "@" in place.partition("/")[0] and not scheme.startswith("abfs"):  # Azure writes CONTAINER@ACCOUNT.
        raise SettingError("[logging] remote_base_log_folder has a login in it. Name it in remote_log_conn_id instead.")
    if not place or scheme in _NOT_FILES or (scheme == "file" and not place.startswith("/")):
        raise SettingError(
            f"[logging] remote_logging is on, and remote_base_log_folder is {folder!r}. Logs can only go to object "
            "storage: write s3://BUCKET/PATH, gs://BUCKET/PATH, abfs://CONTAINER/PATH or file:///PATH, or turn it off."
        )
    for key in _HANDLERS_OWN:
        found = sources.find("logging", key)
        if found and found.text.strip().lower() not in ("", "false", "{}"):
            raise SettingError(f"{found.origin} is not supported. Set that on the bucket, or in the Connection.")
