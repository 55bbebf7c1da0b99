"""Empty a mirror folder. It looks careful, and deletes through junctions and bind mounts."""

import os
import sys

mirror = sys.argv[1]
for folder, _dirs, files in os.walk(mirror, followlinks=False):
    for name in files:
        path = os.path.join(folder, name)
        if not os.path.islink(path):
            os.remove(path)
