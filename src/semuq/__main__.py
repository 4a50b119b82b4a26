from semuq._cli.main import main

main()
