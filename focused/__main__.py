from focused.cli import main

main()
