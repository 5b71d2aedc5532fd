from toolkit.commands.cli import main

main(prog_name="workbook")
