import sys

from grainflow.cli import main

sys.exit(main())
