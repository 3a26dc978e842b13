"""The commands that look after a site."""

import sys
from pathlib import Path

import click

from analytics.errors import InputError
from deskround.cli.options import EXISTING_FOLDER, FOLDER, data_option, explaining_servers, open_site


@click.command()
@click.argument("folder", type=FOLDER)
@data_option
@explaining_servers()
def backup(folder: Path, data: Path) -> None:
    """Copy the site into FOLDER as it is at one moment, or bring an earlier copy there up to date."""
    open_site(data)
    from classroom.privacy.backups.writing import back_up

    made = back_up(folder.expanduser().resolve())
    click.echo(f"Backed up {made.rows:,} rows and {made.files:,} files to {folder}. It is not encrypted.")
    if made.missing:
        click.echo(f"Files that the site lacks: {len(made.missing):,}. Run `deskround doctor`.", err=True)
        sys.exit(1)


@click.command()
@click.argument("folder", type=EXISTING_FOLDER)
@data_option
@click.option("--replace", is_flag=True, help="Discard the site that is there now. Stop it first.")
@click.option(
    "--erasures",
    type=EXISTING_FOLDER,
    multiple=True,
    help="A data folder or a newer backup of the site, which knows who has withdrawn since.",
)
@click.option("--no-later-erasures", is_flag=True, help="Go on although no record of them can be found.")
@explaining_servers()
def restore(
    folder: Path, data: Path, replace: bool, erasures: tuple[Path, ...], no_later_erasures: bool
) -> None:
    """Fill the site from the backup in FOLDER, and repeat later withdrawals, consent and deletions."""
    from deskround.opening import sole_use, use_folder

    use_folder(data)
    from classroom.privacy.backups.restoring import restore_site
    from deskround.celery import create_broker

    with sole_use():
        create_broker()
        done = restore_site(folder, replace=replace, ledgers=erasures, needs_ledger=not no_later_erasures)
    click.echo(f"Restored the site as it was at {done.made_at:%Y-%m-%d %H:%M %Z}.")
    looked_in = ", ".join(done.ledgers) or "the backup alone"
    counts = done.repeated.counts
    click.echo(f"Later withdrawals applied again: {counts['withdrawal']}, from {looked_in}.")
    click.echo(
        f"Also repeated: consents {counts['yes']}, refusals {counts['refusals']}, changes to accounts "
        f"{counts['account']}, deletions and revoked tokens {counts['deletion']}, merges {counts['merge']}."
    )
    for text in done.repeated.left_to_do:
        click.echo(f"To do by hand: {text}")
    click.echo("Start the site, which finishes any erasure, and then run `deskround doctor`.")


@click.command()
@data_option
@click.option("--load-models", is_flag=True, help="Also load the models, downloading them if need be.")
@click.option("--delete-orphans", is_flag=True, help="Delete stored files that no row refers to.")
def doctor(data: Path, load_models: bool, delete_orphans: bool) -> None:
    """Check the settings, servers, models, disk, GPU and files, and say how to mend each fault."""
    open_site(data)
    from deskround.doctor import examine
    from deskround.doctor.findings import Level

    faults = 0
    for subject, finding in examine(load_models=load_models, delete_orphans=delete_orphans):
        click.echo(f"{finding.level:<8}{subject}: {finding.text}")
        if finding.mend:
            click.echo(f"{'':<8}To mend: {finding.mend}")
        faults += finding.level == Level.FAULT
    sys.exit(1 if faults else 0)


@click.command("reset-link")
@click.argument("username")
@data_option
@explaining_servers()
def reset_link(username: str, data: Path) -> None:
    """Print a one-time link that sets a user's password, for when no admin can sign in."""
    open_site(data)
    from classroom.models.accounts import User
    from classroom.school.accounts.links import issue_link

    users = {user.username: user for user in User.objects.filter(is_active=True)}
    if (user := users.get(User.normalize_username(username))) is None:
        raise InputError(f"No user {username} can sign in. The users are: {', '.join(users)}.")
    click.echo(f"Open this path on the site: {issue_link(user)}")


@click.command("add-model")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--name", help="What the site calls it. By default, the folder's or the file's name.")
@data_option
@explaining_servers()
def add_model(path: Path, name: str | None, data: Path) -> None:
    """Copy a folder with an ONNX model, or an AGW checkpoint, into a site."""
    open_site(data)
    from classroom.research.bringing import bring_model

    embedder = bring_model(path, ((name or "").strip() or path.resolve().name)[:100])
    click.echo(f"Added {embedder}. An admin can choose it under Studies, and a researcher for a study.")


COMMANDS = [backup, restore, doctor, reset_link, add_model]
