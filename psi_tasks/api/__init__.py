"""What a notebook calls. `psi_tasks` exports its names."""
