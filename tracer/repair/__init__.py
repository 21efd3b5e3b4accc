"""What `--repair` and `fix` share: choosing a change for a finding, and trying it on a copy."""
