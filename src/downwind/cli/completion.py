"""`downwind completion`: the Tab key, for commands, flags and the ids of DAGs and tasks."""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from downwind.cli import flags, main, output
from downwind.core.errors import Refused

if TYPE_CHECKING:
    from downwind.cli.main import Commands

_SCRIPTS = {
    "bash": """\
_downwind() {
  mapfile -t COMPREPLY < <(downwind completion bash -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _downwind downwind""",
    "zsh": """\
_downwind() {
  compadd -- ${(f)"$(downwind completion zsh -- "${(@)words[2,CURRENT]}" 2>/dev/null)"} || _files
}
compdef _downwind downwind""",
    "fish": """\
function __downwind
  set -l current (commandline -ct)
  downwind completion fish -- (commandline -opc)[2..] "$current" 2>/dev/null
end
complete -c downwind -f -a '(__downwind)'""",
}


def register(commands: Commands) -> None:
    parser = flags.command(commands, "completion", run, "print the script that makes Tab work in a shell")
    parser.epilog = 'Put eval "$(downwind completion bash)" in ~/.bashrc, or the like for your shell.'
    parser.add_argument("shell", choices=list(_SCRIPTS))
    parser.add_argument("words", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> None:
    if not arguments.words:
        output.say(_SCRIPTS[arguments.shell])
        return
    *before, begun = arguments.words
    with suppress(Refused):
        for word in _candidates(before, begun):
            if word.startswith(begun):
                output.say(word)


def _candidates(before: list[str], begun: str) -> Iterable[str]:
    if not before:
        return main.COMMANDS
    parser, given = main.build_parser(before[0]), dict[str, str]()
    awaited: argparse.Action | None = None
    for word in before:
        if not awaited and word.startswith("-"):
            option = parser._option_string_actions.get(word)
            awaited = option if option and option.nargs != 0 else None
            continue
        action, awaited = awaited or _next_positional(parser, given), None
        if isinstance(action, argparse._SubParsersAction):
            parser = action.choices.get(word, argparse.ArgumentParser())
        elif action:
            given[action.dest] = word
    if begun.startswith("-") and not awaited:
        shown = (action for action in parser._actions if action.help != argparse.SUPPRESS)
        return (flag for action in shown for flag in action.option_strings if flag.startswith("--"))
    action = awaited or _next_positional(parser, given)
    if isinstance(action, argparse._SubParsersAction):
        return (name for name, verb in action.choices.items() if verb.add_help)  # One that is refused has no help.
    return map(str, action.choices or _ids(action.dest, given)) if action else ()


def _next_positional(parser: argparse.ArgumentParser, given: dict[str, str]) -> argparse.Action | None:
    return next((action for action in parser._actions if not action.option_strings and action.dest not in given), None)


def _ids(kind: str, given: dict[str, str]) -> Iterable[str]:
    """From the database as it stands. A key press must not make one, or run a DAG file."""
    from downwind.cli import home, naming
    from downwind.settings import Settings
    from downwind.store import backends, dags

    if kind == "run_name":
        return [naming.LATEST]
    if kind not in ("dag_id", "task_id") or not backends.may_exist(Settings()):
        return ()
    with home.reading() as tx:
        if kind == "dag_id":
            return [dag.dag_id for dag in dags.every(tx) if dag.is_owned]
        dag = dags.get(tx, given.get("dag_id", ""))
        return dags.graph(tx, dag.version_id).tasks if dag else ()
