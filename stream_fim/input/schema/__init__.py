"""Which field is what, for tables and messages alike: names propose, and the data decides."""
