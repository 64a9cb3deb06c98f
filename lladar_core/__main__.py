"""The `lladar` process."""

import gc

from .cli import main


def run() -> None:
    # Cases and trials are many, live to the end and form no cycles, so frequent collections only cost time.
    gc.set_threshold(300_000)
    try:
        main(prog_name="lladar")
    finally:
        gc.freeze()  # spares the last collection


if __name__ == "__main__":
    run()
