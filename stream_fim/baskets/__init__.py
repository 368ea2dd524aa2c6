"""From records as they arrive to columns of item numbers."""
