"""The dashboard and the HTTP API, over a model that is kept by applying events."""
