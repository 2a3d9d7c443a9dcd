from downwind.cli.main import main

raise SystemExit(main())
