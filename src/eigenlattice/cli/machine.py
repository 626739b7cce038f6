"""`setup`, `doctor` and `list`."""

from argparse import Namespace

from eigenlattice.backends import BACKENDS
from eigenlattice.cores import CORES
from eigenlattice.golden.errors import InputError


def setup(arguments: Namespace) -> None:
    from eigenlattice.flow import install, tools

    if unknown := [group for group in arguments.groups if group not in tools.GROUPS]:
        raise InputError(f"no group of tools {unknown[0]!r}; choose from {', '.join(tools.GROUPS)}")
    install.setup(arguments.groups, say=print)
    print("Done. `eigenlattice doctor` shows the tools in use.")


def doctor(arguments: Namespace) -> None:
    from eigenlattice.flow import tools

    findings = tools.survey()
    width = max(len(finding.name) for finding in findings) + 2
    for finding in findings:
        if tool := finding.tool:
            print(f"{finding.name:{width}}{tool.version:10} {tool.path}")
        else:
            print(f"{finding.name:{width}}missing, needed for {finding.purpose}: {finding.advice}")


def catalogue(arguments: Namespace) -> None:
    from eigenlattice.boards.catalogue import BOARDS

    print("Cores")
    for name, summary in CORES.items():
        print(f"  {name:13}{summary}")
    print(f"Back ends\n  {', '.join(BACKENDS)}")
    print(f"Boards\n  {', '.join(BOARDS)}, or any 7-series Amaranth platform as module:Class")
