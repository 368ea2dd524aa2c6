"""Everything that talks to Kafka. `worker` draws the topology."""
