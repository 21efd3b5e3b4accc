"""The installed command. It imports nothing of its own until it can catch Ctrl-C."""

import gc


def start() -> int:
    # Imports and audits make many objects and few cycles, so the collector's usual pace only costs time.
    gc.set_threshold(50_000)
    try:
        from depgap.tracer.cli.main import main

        return main()
    except KeyboardInterrupt:
        return 130
    finally:
        gc.freeze()  # spares the interpreter a last search for cycles
