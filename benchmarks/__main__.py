"""Runs `benchmarks/NAME.py`, whose `main(arguments)` returns the exit status."""

import importlib
import pkgutil
import sys

import benchmarks

names = [
    module.name.replace("_", "-")
    for module in pkgutil.iter_modules(benchmarks.__path__)
    if not module.name.startswith("_")
]
if len(sys.argv) < 2 or sys.argv[1] not in names:
    print(f"usage: python -m benchmarks {{{','.join(names)}}} [FOLDER]", file=sys.stderr)
    sys.exit(2)
sys.exit(importlib.import_module(f"benchmarks.{sys.argv[1].replace('-', '_')}").main(sys.argv[2:]))
