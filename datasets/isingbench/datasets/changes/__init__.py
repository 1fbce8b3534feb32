"""The built-in changes. Each file holds the change of its own name, and is registered by being here."""
