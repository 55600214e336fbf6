"""The use cases. Routes, pages and jobs call these."""
