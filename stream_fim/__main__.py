import sys

from stream_fim.cli.app import main

if __name__ == "__main__":
    sys.exit(main())
