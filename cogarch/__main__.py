from cogarch.cli import main

raise SystemExit(main())
