"""Kerberos principals and tickets, as the Spark and Hive providers ask for them."""

from __future__ import annotations

import re
import subprocess
import sys
from collections.abc import Sequence

from downwind.compat.adapters.system import get_hostname
from downwind.sdk.config import conf
from downwind.sdk.log import task_log


def get_components(principal: str | None) -> list[str] | None:
    """The service, host and realm."""
    return re.split("[/@]", principal) if principal else None


def replace_hostname_pattern(components: Sequence[str], host: str | None = None) -> str:
    service, _, realm = components
    name = host if host and host != "0.0.0.0" else get_hostname()
    return f"{service}/{name.lower()}@{realm}"


def get_kerberos_principal(principal: str | None) -> str:
    return principal or str(conf.get("kerberos", "principal")).replace("_HOST", get_hostname())


def renew_from_kt(principal: str | None, keytab: str, exit_on_fail: bool = True) -> int:
    """Returns the exit status of `kinit`."""
    command = [
        conf.get("kerberos", "kinit_path"),
        "-f" if conf.getboolean("kerberos", "forwardable") else "-F",
        "-a" if conf.getboolean("kerberos", "include_ip") else "-A",
        *("-r", f"{conf.getint('kerberos', 'reinit_frequency')}m"),
        *("-k", "-t", keytab),
        *("-c", conf.get("kerberos", "ccache")),
        get_kerberos_principal(principal),
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        task_log.error("kinit could not get a ticket with %s: %s", keytab, done.stderr.strip())
        if exit_on_fail:
            sys.exit(done.returncode)
    return done.returncode
