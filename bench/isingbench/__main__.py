from isingbench.bench.commands import main

main()
