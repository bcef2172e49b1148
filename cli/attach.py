"""`twokey attach`."""

import click

from ..coordinator.api.attach import attach_to, lane_to_attach
from ..domain.errors import UserError
from .common import agreed, finish, id_argument, json_option, note, open_client, reporting_refusals, watched
from .progress import following


@click.command()
@id_argument
@click.option("--lane", metavar="NAME", help="The lane, if there are several.")
@click.option("--background", is_flag=True, help="Don't wait for the gate afterwards.")
@json_option
def attach(name: str, lane: str | None, background: bool, as_json: bool) -> None:
    """Pause a lane, and talk to its agent in the agent's own program.

    When you leave the program, the gate judges the files. Exits as `run` does.
    """
    client = open_client()
    d = client.get(client.resolve(name))
    with reporting_refusals(client, d.id, as_json):
        chosen = lane_to_attach(client.config, d, lane)
        if not watched():
            raise UserError(f"attach needs a terminal. From a script, use `twokey steer {d.id} -m TEXT`.")
        note(f"Opening the conversation of lane {chosen.name}. When you leave it, the gate judges the files.")
        visit = attach_to(client, d, chosen.name)
        if visit.exit_code:
            note(f"The agent's program exited with {visit.exit_code}.")
        with following(client, d.id):
            agreed(client.perform(d.id, visit.hand_in))
            if background:
                return
            client.wait([d.id])
    finish(client.get(d.id), as_json)
