from handoff_watchdog.cli import main

main()
