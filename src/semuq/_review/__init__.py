"""`semuq review`: a local page on which a person labels answers, one at a time."""
