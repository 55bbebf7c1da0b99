"""Finding, classifying and decoding the files to check."""
