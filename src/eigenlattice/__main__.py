import sys

from eigenlattice.cli import main

sys.exit(main())
