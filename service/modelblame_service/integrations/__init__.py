"""Outside servers. Only those that the settings name are ever contacted."""
