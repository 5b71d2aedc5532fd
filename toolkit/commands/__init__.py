"""What a person starts. Each command imports its own work, so that --help is instant."""
