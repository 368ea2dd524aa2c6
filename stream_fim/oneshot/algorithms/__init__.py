"""The classic algorithms for frequent itemsets, behind one interface: see `job`."""
