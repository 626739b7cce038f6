"""Runs a command, and prints its seconds and its peak memory in MB.

This is a process of its own because a child's peak starts from the size of its parent.
"""

import resource
import subprocess
import sys
import time

if __name__ == "__main__":
    began = time.perf_counter()
    status = subprocess.call(sys.argv[1:])
    seconds, peak = (
        time.perf_counter() - began,
        resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss,
    )
    if status:
        sys.exit(status)
    print(f"\n{seconds} {peak / (2**20 if sys.platform == 'darwin' else 2**10)}")
