"""Tables and models' folders as files: reading them, and writing them back unchanged."""
