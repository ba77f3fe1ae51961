"""Makes every shipped model. Run its modules from the root of the repository."""
