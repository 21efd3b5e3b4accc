"""The installed command. It imports nothing until it can catch Ctrl-C."""


def start() -> int:
    try:
        from depgap.tracer.cli.main import main

        return main()
    except KeyboardInterrupt:
        return 130
