import sys

from medmatch.cli import main

sys.exit(main())
