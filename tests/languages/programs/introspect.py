"""Prints what a program can tell of how it was started, and exits with 7."""

import atexit
import gc
import pickle
import sys


class Café:
    pass


print(__name__, __file__, __spec__ and __spec__.name, __package__, type(__loader__).__name__)
print(sys.argv, sys.path, sorted(set(globals()) - {"__annotations__"}))
atexit.register(lambda: print(type(pickle.loads(pickle.dumps(Café())))))
gc.collect()
sys.exit(7)
