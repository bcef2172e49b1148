"""The `twokey` command. A subcommand's module loads only when it runs, which keeps `--help` quick."""

import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

import click

from .. import __version__
from ..domain.errors import TwokeyError

COMMANDS: dict[str, dict[str, tuple[str, str]]] = {
    "Start": {
        "demo": ("demo", "Try twokey on a throwaway sample project."),
        "agents": ("agents", "List providers and models, and add those that are found."),
        "doctor": ("doctor", "Check what is installed, signed in and sandboxed."),
        "init": ("init", "Propose a twokey.toml for this repository."),
    },
    "Plan": {
        "plan": ("plan", "Have a planner draft a plan from a goal."),
        "harden": ("harden", "Have independent agents try to break a plan."),
        "weigh": ("harden", "Accept or dismiss a hardening's findings."),
    },
    "Delegate": {
        "run": ("run", "Have an agent do a task, a plan, an issue or a list."),
        "ask": ("ask", "Ask a read-only agent about the code or a diff."),
        "steer": ("control", "Redirect a running agent, or answer its question."),
        "attach": ("attach", "Step into a lane, in its agent's own program."),
        "wait": ("look", "Block until delegations are neither queued nor running."),
        "cancel": ("control", "Stop a delegation or a lane. Its work is kept."),
        "resume": ("control", "Go on after a crash, a limit or work done by hand."),
    },
    "Decide": {
        "show": ("look", "Print a delegation's report."),
        "diff": ("diff", "Print the change as a patch, also while an agent works."),
        "shell": ("diff", "Try the change in a throwaway copy."),
        "review": ("screens", "Open plan, claim and verified diff side by side."),
        "accept": ("consent", "Commit a change, or several in order."),
        "requeue": ("control", "Send work back, with feedback."),
        "recheck": ("control", "Judge the same work again, after mending twokey.toml."),
        "update": ("control", "Bring a result up to date with its branch."),
        "follow": ("control", "Have the agent mend a pull request's red CI and comments."),
        "reject": ("control", "Discard a delegation or drop a lane. Its work is kept."),
        "undo": ("consent", "Add a commit that reverts an accepted delegation."),
    },
    "Look back": {
        "history": ("history", "Search past delegations."),
        "replay": ("history", "Play a delegation back."),
        "rerun": ("run", "Run a past plan again at today's HEAD."),
        "export": ("history", "Print a report as Markdown."),
    },
    "Tools": {
        "verify": ("verify", "Judge a branch or your own edits, with no agent."),
        "gate": ("gate", "Run checks here, and say done or not done."),
        "evidence": ("evidence", "Write or verify a self-hashed record of a command."),
        "router": ("router", "See and steer how routes are chosen."),
        "rules": ("rules", "Adopt or dismiss rules that recurring failures suggest."),
        "clean": ("clean", "Free disk. History and waiting work stay."),
        "mcp": ("mcp", "Let another agent delegate, over MCP on stdio."),
    },
}
_MODULES = {name: module for group in COMMANDS.values() for name, (module, _) in group.items()}


class _Lazy(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            from difflib import get_close_matches

            close = "".join(f" Did you mean {name!r}?" for name in get_close_matches(cmd_name, _MODULES, 1))
            raise click.UsageError(f"There is no command {cmd_name!r}.{close}", ctx)
        command: click.Command = getattr(import_module(f".{_MODULES[cmd_name]}", __package__), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, group in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(8), summary) for name, (_, summary) in group.items()])


@click.group(cls=_Lazy, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="twokey")
@click.pass_context
def twokey(ctx: click.Context) -> None:
    """Hand coding work to AI agents in parallel lanes. Nothing lands until the gate and you agree.

    With no command, open the board for this repository.
    """
    from ..coordinator.api import forget_outer_repository

    forget_outer_repository()
    if ctx.invoked_subcommand is None:
        from .screens import board

        board()


def invoke(args: Sequence[str] | None = None) -> int:
    """The exit code: 0 done, 1 not done, 2 misuse."""
    try:
        code = twokey.main(args, "twokey", standalone_mode=False)
    except click.UsageError as error:
        message = error.format_message()
        where = error.ctx.command_path if error.ctx else "twokey"
        return _fail(f"{message}{'' if message.endswith(('.', '?', '?)')) else '.'} See `{where} --help`.", 2)
    except click.ClickException as error:
        return _fail(error.format_message(), 2)
    except click.Abort:
        return _fail("Stopped.", 1)
    except TwokeyError as error:
        return _fail(str(error), error.exit_code)
    except OSError as error:
        return _fail(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.", 1)
    except SystemExit as stop:
        code = stop.code
    except Exception as error:
        from ..domain.bugs import cause

        return _fail(cause(error), 1)
    finally:
        _give_notices()
    return code if isinstance(code, int) else 0


def _give_notices() -> None:
    if "twokey.store" in sys.modules:
        from ..coordinator.api import take_notices
        from ..domain.home import Home

        for notice in take_notices(Home.find()):
            _fail(notice, 0)


def _fail(message: str, code: int) -> int:
    from ..domain.text import visible

    with suppress(OSError):
        click.echo(f"twokey: {visible(message)}", err=True)
    return code


def _open_closed_streams() -> None:
    """As under cron or `>&-`. The next file to be opened would otherwise take a closed one's number."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode))
            os.set_inheritable(getattr(sys, name).fileno(), True)


def main() -> None:
    # Start-up makes many objects and no garbage, and the usual threshold has them all looked at repeatedly.
    gc.set_threshold(50_000)
    _open_closed_streams()
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")
    code = invoke()
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    gc.freeze()  # Spares the interpreter a last search for garbage as it exits.
    sys.exit(code)
