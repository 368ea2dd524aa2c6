"""JSON messages and Python objects, each read as a receipt."""
