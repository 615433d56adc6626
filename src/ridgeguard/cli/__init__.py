"""The commands. Each imports what it needs when it runs, so that `check` starts quickly."""

from ridgeguard.cli.process import run


def main() -> None:
    run(_commands)


def _commands() -> None:
    """Imports nothing before `run` is ready for Ctrl-C."""
    from ridgeguard.cli import checking, inspecting, learning, measuring, options, serving, studying

    app = options.make_app(
        learning.demo,
        learning.train,
        learning.adapt,
        learning.tune,
        checking.check,
        measuring.evaluate,
        measuring.compare,
        inspecting.inspect,
        studying.reproduce,
        learning.export,
        checking.livdet,
        serving.serve,
    )
    app(prog_name="ridgeguard")
