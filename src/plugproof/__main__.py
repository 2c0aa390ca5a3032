from plugproof.cli.main import main

main()
