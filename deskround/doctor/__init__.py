"""`deskround doctor`: what is wrong with a site, as seen from this host, and how to mend it."""

from collections.abc import Callable, Iterator
from functools import partial

from deskround.doctor import files, machine, servers
from deskround.doctor.findings import Finding, Level, fault


def examine(*, load_models: bool, delete_orphans: bool) -> Iterator[tuple[str, Finding]]:
    # A subject, its check, the subjects that must be sound for it, and what to do if it cannot even run.
    checks: list[tuple[str, Callable[[], Iterator[Finding]], set[str], str]] = [
        ("Settings", machine.check_settings, set(), "Correct the variable. docs/running.md lists them."),
        ("Database", servers.check_database, set(), "Start it, and check DESKROUND_DATABASE_URL."),
        ("Broker", servers.check_broker, set(), "Start Redis, and check DESKROUND_BROKER_URL."),
        (
            "Storage",
            servers.check_storage,
            set(),
            "Check the folder's owner, or the bucket and the S3 variables.",
        ),
        ("Sign-in", servers.check_sign_in, set(), "Check DESKROUND_OIDC_ISSUER."),
        ("Workers", servers.check_workers, {"Database"}, "Run this again."),
        ("Disk", machine.check_disk, set(), "Check that the data folder is mounted."),
        ("GPU", machine.check_gpu, set(), "Install PyTorch again."),
        ("Models", partial(machine.check_models, load_models), set(), "Do as it says, and run this again."),
        ("Files", partial(files.check_files, delete_orphans), {"Database", "Storage"}, "Run this again."),
    ]
    faulty = set[str]()
    for subject, check, needs, mend in checks:
        if needs & faulty:
            yield subject, Finding(Level.WARNING, "Not checked, because of a fault above.")
            continue
        try:
            findings = list(check())
        except Exception as error:
            findings = [fault(str(error).partition("\n")[0] or type(error).__name__, mend)]
        faulty |= {subject for finding in findings if finding.level == Level.FAULT}
        yield from ((subject, finding) for finding in findings)
