"""`python -m downwind.worker`: what `downwind standalone` starts."""

import sys

from downwind.settings import SettingError, Settings
from downwind.worker import output
from downwind.worker.supervisor import Supervisor
from downwind.worker.tags import WorkerRunning

output.never_fail()
try:
    Supervisor(Settings()).run()
except (SettingError, WorkerRunning) as error:
    sys.exit(str(error))
