"""Tell a live finger from a fake one."""
