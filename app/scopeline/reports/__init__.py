"""Pages and plots about models. Each stands alone, and needs no script or network."""
