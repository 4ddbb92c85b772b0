"""The limits on following configuration and frameworks, each with its reason."""

MOST_COMMANDS = 4
"""The `dvc.yaml` commands that start one script. It is followed once for each."""
MOST_KEYS = 200
LONGEST_LIST = 60
"""A larger dictionary or list in a file is data rather than settings, and is unknown."""
MOST_CONFIGURATION_FILES = 40
"""The files that one Hydra configuration is composed of, since a defaults list may name itself."""
DEEPEST_REFERENCE = 8
"""`${...}` references that lead to further ones, which may go round in a circle."""
LONGEST_TEXT = 500
"""A text with its references written out. Each may double its length."""
MOST_CANDIDATES = 6
"""The classes or functions of a module that an unknown name may pick. Each use runs once for each."""
MOST_IMPORT_FOLDERS = 16
"""The folders that a program adds to `sys.path`. Each import looks in all of them."""
DEEPEST_RUN = 8
"""Files that `%run` each other, which may go round in a circle."""
MOST_RUNS = 64
"""The files that one program runs with `%run`. Each may run several more."""
MOST_STEPS_OF_A_FLOW = 100
"""The steps that a Metaflow run takes, since `self.next` may lead back."""
