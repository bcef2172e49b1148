"""A detached runner. Usage: python -P -m twokey.coordinator ID CONFIG_FILE DATA_FOLDER [PLAIN_FOLDER]"""

import gc
import sys
from pathlib import Path

from ..domain.bugs import cause
from ..domain.home import Home
from .client import Client

if __name__ == "__main__":
    gc.set_threshold(50_000)
    delegation, *places = sys.argv[1:]
    home = Home(*map(Path, places))
    try:
        Client(home, home.data).serve(delegation)
    except Exception as error:
        sys.exit(cause(error, home))
