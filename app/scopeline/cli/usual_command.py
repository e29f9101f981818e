"""A group of commands, one of which runs without being named."""

from typing import Any

from typer.core import TyperGroup


class WithUsualCommand(TyperGroup):
    """`scopeline kidney SCAN` runs the group's first command, beside `scopeline kidney train`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if args and args[0] not in (*self.commands, "--help"):
            args = [next(iter(self.commands)), *args]
        return super().parse_args(ctx, args)
