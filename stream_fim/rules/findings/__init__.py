"""`select=findings`: the rules that are beyond chance, at thresholds that the miner picks."""
