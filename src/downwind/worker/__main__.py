"""`python -m downwind.worker`: what `downwind standalone` starts."""

import sys

from downwind.settings import SettingError, Settings
from downwind.worker.supervisor import Supervisor
from downwind.worker.tags import WorkerRunning

try:
    Supervisor(Settings()).run()
except (SettingError, WorkerRunning) as error:
    sys.exit(str(error))
