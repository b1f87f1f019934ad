from memory_es.cli import main

main()
