def descriptions_of(batch):
    """The description on each item's last line."""
    return {batch.names[code]: batch.descriptions[code] for code in batch.items.values}
