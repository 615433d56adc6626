from ridgeguard.cli import main

main()
