import sys

from tf1compat._cli import main

sys.exit(main())
