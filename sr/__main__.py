from sr.cli import main

main()
