"""turbotrend fleet: the commands that keep a store safe."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from turbotrend.app import options, terminal
from turbotrend.app.commands.fleet import Store, commands, warn_of_notes
from turbotrend.app.cures import for_command
from turbotrend.app.terminal import say
from turbotrend.core.errors import InputError

if TYPE_CHECKING:
    from turbotrend.fleet.check import Damage


def register(app: typer.Typer) -> None:
    for command in (backup, restore, check):
        commands.command()(command)


def backup(file: Annotated[Path, typer.Argument(help="The zip file to write.")], store: Store) -> None:
    """Write the whole store to one file, checking it on the way. It may be in use."""
    from turbotrend.api.upkeep import back_up, warn_of
    from turbotrend.fleet.db.database import Database

    with terminal.progress() as advance, closing(Database(store)) as database:
        files, damage = back_up(database, file, advance)
    warn_of(damage, terminal.warn)
    say(f"Backed up the database and {files:,} files to {file}.")
    _exit_if_any_is_lost(damage)


def restore(file: Annotated[Path, typer.Argument(help="A backup.")], store: Store) -> None:
    """Make a store from a backup, in a new folder."""
    from turbotrend.api.fleet import restore

    with terminal.progress() as advance, restore(file, store, advance, terminal.warn) as fleet:
        engines = len(fleet.ranked())
    warn_of_notes(fleet.upgrade_notes)
    say(f"Restored {engines:,} engines to {store}.")


def check(
    store: Store,
    backup: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Take good copies of damaged files from this backup.")
    ] = None,
    accept_loss: Annotated[bool, typer.Option("--accept-loss", help="Go on without what can't be mended.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Read the whole store, mend what can be mended, and name what is lost."""
    from turbotrend.api.upkeep import check
    from turbotrend.fleet.check import ManyLostError
    from turbotrend.fleet.db.damage import StaleDatabaseError

    try:
        with terminal.progress() as advance:
            found = check(store, backup, accept_loss, advance)
    except (ManyLostError, StaleDatabaseError) as error:
        raise InputError(f"{for_command(error, error.cure)} To go on with it as it is, give --accept-loss") from error
    warn_of_notes(found.notes)
    if as_json:
        terminal.print_json(found)
    else:
        for each in found.damage:
            say(each.text)
        if found.spare:
            say(f"Files in originals/ that nothing needs, such as an interrupted import leaves: {len(found.spare):,}.")
        verdict = "the store is sound now" if found.damage else "no damage"
        verdict = verdict if found.is_whole else "some are lost. To go on without them, give --accept-loss"
        say(f"Checked the database and {found.files:,} files: {verdict}.")
    _exit_if_any_is_lost(found.damage)


def _exit_if_any_is_lost(damage: Sequence["Damage"]) -> None:
    if any(each.outcome == "lost" for each in damage):
        raise typer.Exit(terminal.SOME_REFUSED)
