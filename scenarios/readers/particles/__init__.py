"""The trajectories that particle simulations write: LAMMPS dumps, and XYZ files."""
