from deskround.cli import main

main(prog_name="deskround")
