"""`python -m biastui`."""

import sys

from biastui.cli.main import main

sys.exit(main())
