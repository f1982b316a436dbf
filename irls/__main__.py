import sys

from irls.cli.main import main

sys.exit(main())
