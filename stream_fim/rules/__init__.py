"""From counts of itemsets to rules and their measures."""
