"""Makes a file before it has the text for it. The reader allows for that, but not for long."""

import os
import tempfile
import threading
import time
from pathlib import Path

path = Path(tempfile.mkdtemp(), "value")
threading.Thread(target=path.write_text, args=["42"]).start()
while not path.exists():
    time.sleep(0.0001)
for _ in range(4):
    time.sleep(0.0005)
    if path.stat().st_size:
        break
else:
    print("FAIL: the value is missing", flush=True)
    os._exit(1)
