"""`python -m kernrec_core.knowledge.export SOURCE... TARGET` writes a knowledge base fit for sharing."""

from kernrec_plugins.knowledge import export_program as main

if __name__ == "__main__":
    main()
