"""The review page and the REST API. Everything here needs the `[serve]` extra."""
