"""`notify`: incidents, as messages for people and as alerts for Alertmanager."""
