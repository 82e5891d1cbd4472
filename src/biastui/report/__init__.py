"""Writers of the export files, all from the same results."""
