"""`clean`: show and free disk."""

import click

from ..coordinator.api import refuse_in_child
from ..coordinator.api.setup import clean_up
from .common import json_option, open_client, print_json, say


@click.command()
@click.option("--dry-run", "-n", is_flag=True, help="Only show what would be freed.")
@json_option
def clean(dry_run: bool, as_json: bool) -> None:
    """Free the disk that idle checkouts and caches take.

    History and snapshots stay, and so does any folder whose work has no snapshot.
    """
    client = open_client()
    refuse_in_child(client.folder)
    items = clean_up(client, dry_run)
    freed: dict[str, int] = {}
    for item in items:
        if not item.kept:
            freed[item.kind] = freed.get(item.kind, 0) + item.size
    kept = [item for item in items if item.kept]
    history = sum(path.stat().st_size for path in client.home.data.glob("history.db*"))
    if as_json:
        stays = [{"path": str(item.path), "bytes": item.size, "reason": item.kept} for item in kept]
        print_json(
            {
                "dry_run": dry_run,
                "freed_bytes": sum(freed.values()),
                "freed": freed,
                "kept": stays,
                "history_bytes": history,
            }
        )
        return
    say(f"{'Would free' if dry_run else 'Freed'} {_amount(sum(freed.values()))} in {client.home.data}")
    for kind, size in freed.items():
        say(f"  {_amount(size):>9}  {kind}")
    say(f"Kept\n  {_amount(history):>9}  history")
    for item in kept:
        say(f"  {_amount(item.size):>9}  {item.path.relative_to(client.home.data)}: {item.kept}")


def _amount(size: float) -> str:
    for unit in ("B", "kB", "MB"):
        if size < 1000:
            return f"{size:.0f} {unit}"
        size /= 1000
    return f"{size:.1f} GB"
