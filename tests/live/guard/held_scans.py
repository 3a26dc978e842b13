"""The worker's side of `ScanHold`. A held scan goes on reporting, so it still notices a cancellation."""

import os
import time
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path


def is_held(second):
    for hold in Path(os.environ["SCAN_HOLDS"]).glob("*.hold"):
        if second >= float(hold.stem):
            hold.with_suffix(f".{os.getpid()}.reached").touch()
            return True
    return False


def holdable(scan_segment):
    def scan(path, start, end, models, on_progress, **options):
        def report(second):
            on_progress(second)
            while is_held(second):
                time.sleep(0.1)
                on_progress(second)

        return scan_segment(path, start, end, models, report, **options)

    return scan


class Loader(SourceFileLoader):
    def exec_module(self, module):
        super().exec_module(module)
        module.scan_segment = holdable(module.scan_segment)


class Finder:
    """Waits for the import, so that no process loads more than it would outside a test."""

    @staticmethod
    def find_spec(name, path, target=None):
        if name != "reid.scanning.scan":
            return None
        spec = PathFinder.find_spec(name, path)
        spec.loader = Loader(name, spec.origin)
        return spec
