from toolkit.commands.cli import main
from toolkit.invocation import command
from toolkit.leaving import run_as_process


def workbook() -> None:
    run_as_process(lambda: main(prog_name=command()))


if __name__ == "__main__":
    workbook()
