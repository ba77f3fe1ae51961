"""Makes every published figure. Run its modules from the root of the repository."""
