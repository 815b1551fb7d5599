"""`python -m fsbench`."""

from fsbench.cli import main

main(prog_name="fsbench")
