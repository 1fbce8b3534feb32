"""The built-in methods. Each file holds the method of its own name, and is registered by being here."""
