from motewatch.cli.main import main

main()
