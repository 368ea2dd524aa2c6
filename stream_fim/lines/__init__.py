"""Joining the lines of receipts as they come, one to a message."""
