import sys

from rmfence.cli import main

sys.exit(main())
