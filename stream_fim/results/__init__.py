"""What `Miner` and `mine` give back, as frames, tables and charts."""
