"""Every setting, declared once: as a keyword, a flag, a variable and a TOML key."""
