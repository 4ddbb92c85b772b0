from leaklint.lsp import main

main(prog_name="leaklint-lsp")
