"""Where a fresh interpreter starts. The supervisor passes its tag, and its limit on open files."""

import gc
import sys

gc.disable()  # Collecting would slow the imports, and leave holes that every fork then copies.

from downwind.worker.agent.main import main  # noqa: E402

main(tag=int(sys.argv.pop(1)), file_limit=int(sys.argv.pop(1)))
