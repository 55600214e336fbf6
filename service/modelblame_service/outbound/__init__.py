"""Clients of outside servers. Only those that the settings name are ever contacted."""
