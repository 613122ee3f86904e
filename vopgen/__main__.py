from vopgen.cli import main

main()
