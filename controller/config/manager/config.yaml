# The manager's configuration. Whatever is left out has its default, which
# `manager --print-config` shows.
systems: [accounts, reservations, validation, health, autoscaler]
