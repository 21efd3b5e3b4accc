"""Reading Python source and notebooks: their imports, guards and strings."""
