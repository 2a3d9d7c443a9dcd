"""The web UI: pages rendered on the server, which change things only by calling the API."""
