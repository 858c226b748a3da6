"""Run a command, then write its seconds and peak kilobytes to a file.

A process inherits its parent's peak memory, so it must be started from a small one such as this.
"""

import resource
import subprocess
import sys
import time

if __name__ == "__main__":
    start = time.perf_counter()
    code = subprocess.call(sys.argv[2:])
    seconds = time.perf_counter() - start
    with open(sys.argv[1], "w") as usage:  # noqa: PTH123
        print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=usage)
    sys.exit(code)
