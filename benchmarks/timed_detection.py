"""Times whichever medmatch is on the path. It uses released names alone, so any release can run it.

Reads `{"terms", "texts"}` on standard input, and prints CPU seconds and peak memory.
"""

import json
import resource
import sys
import time

from medmatch import Detector

if __name__ == "__main__":
    job = json.load(sys.stdin)
    detect = Detector(terms=job["terms"])
    detect(job["texts"][0][:40])
    start = time.process_time()
    detect.detect(job["texts"])
    seconds = time.process_time() - start
    gigabytes = (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    )
    print(json.dumps({"start": start, "seconds": seconds, "gigabytes": gigabytes}))
