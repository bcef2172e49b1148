"""A detached runner. Usage: python -P -m twokey.coordinator CONFIG_FILE DATA_FOLDER ID"""

import gc
import sys
from pathlib import Path

from ..domain.errors import TwokeyError
from ..domain.home import Home
from .client import Client

if __name__ == "__main__":
    gc.set_threshold(50_000)
    config_file, data, delegation = sys.argv[1:]
    try:
        Client(Home(Path(config_file), Path(data)), Path(data)).serve(delegation)
    except TwokeyError as error:
        sys.exit(str(error))
