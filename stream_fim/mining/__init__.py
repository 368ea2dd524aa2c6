"""The engine: exact counts of the frequent itemsets, kept up as the window slides."""
