from modelblame_service.cli import main

main(prog_name="modelblame")
